from contextlib import closing

from support.crew import eventually

from crewlabel.project.folder.storage import ProjectStorage


def test_one_process_has_a_role_until_it_lets_go(make_project):
    project = make_project()
    with ProjectStorage(project.folder) as other, closing(other.database.process_lock("worker")) as second:
        with (
            closing(project.database.process_lock("worker")) as first,
            closing(other.database.process_lock("encoder")) as encoder,
        ):
            assert [first.take(), second.take(), first.take(), encoder.take()] == [True, False, True, True]
        assert eventually(second.take)


def test_a_role_is_lost_with_the_connection(project_maker, postgres):
    database = project_maker(database=postgres.new_database()).database
    with closing(database.process_lock("worker")) as first, closing(database.process_lock("worker")) as second:
        assert first.take()
        postgres.crash()
        assert not first.take()
        postgres.start()
        assert [second.take(), first.take()] == [True, False]
