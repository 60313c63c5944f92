from support.choices import stored_choices

from crewlabel import Project
from crewlabel.models.votes import Choice


def test_an_uploaded_table_comes_with_its_choice(serve, tmp_path):
    (tmp_path / "items.csv").write_text("item,text\na,one\nb,two\n")
    with Project.create(tmp_path / "job", tmp_path / "items.csv", ["x", "y"], encoder="none", on_warning=bool) as made:
        owner = serve(made.storage, None).owner()
        for item, way in [("a", "sampled"), ("b", "picked")]:
            owner.put(f"/api/v1/uploads/{item * 8}?name=mine.csv", content=f"item,label\n{item},x\n")
            owner.post(f"/api/v1/uploads/{item * 8}/import", json={"trusted": True, way: True}).raise_for_status()
    assert stored_choices(tmp_path / "job") == [Choice.BLIND, Choice.PICKED]
