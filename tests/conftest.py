import gc
import os

import pytest
from support.chat_server import chat_server
from support.data import CLASSES, write_items, write_photos
from support.postgres import throwaway_postgres
from support.shortcuts import take_shortcuts
from threadpoolctl import threadpool_limits

from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=1, help="how often to repeat random faults and requests")


def pytest_configure():
    gc.set_threshold(20_000)
    # Otherwise any test with some answers would run the larger encoders, in the processes that it starts too.
    os.environ["CREWLABEL_FURTHER_ENCODERS"] = "off"


def pytest_collection_finish():
    # Otherwise each full collection walks through all libraries and tests, which takes a seventh of the run.
    gc.freeze()


@pytest.fixture
def rounds(request):
    return request.config.getoption("--rounds")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CREWLABEL_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which CREWLABEL_NO_SKIPS forbids: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    # The arrays are small, and two workers share the cores.
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    with pytest.MonkeyPatch.context() as patch:
        take_shortcuts(patch)
        yield


@pytest.fixture(scope="session")
def postgres():
    with throwaway_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """A new, empty database of each kind. None stands for SQLite."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None


@pytest.fixture
def project_maker(tmp_path):
    """Makes and opens a project whose item i, named i000 and so on, truly is CLASSES[i % 3]."""
    opened = []

    def make(n_items=30, photos=False, classes=CLASSES, budget=None, cap=None, settings=(), **plan):
        folder = tmp_path / f"project{len(opened)}"
        items, features = write_items(tmp_path / f"input{len(opened)}", n_items)
        if photos:
            items = write_photos(tmp_path / "photos", n_items)
        create_project(
            folder, Plan(items, classes, features, settings={"budget": budget, "cap": cap, **dict(settings)}, **plan)
        )
        opened.append(ProjectStorage(folder))
        return opened[-1]

    yield make
    for project in opened:
        project.close()


@pytest.fixture
def make_project(project_maker, database_url):
    """`project_maker`, on each kind of database."""
    return lambda *args, **plan: project_maker(*args, database=database_url, **plan)


@pytest.fixture
def endpoint(monkeypatch):
    """A mock language model, declared as the endpoint `mock` with the key `sk-secret`."""
    with chat_server() as server:
        monkeypatch.setenv("CREWLABEL_ENDPOINTS", f"mock={server.url},MOCK_KEY")
        monkeypatch.setenv("MOCK_KEY", "sk-secret")
        monkeypatch.setattr("crewlabel.machines.chat._FIRST_WAIT_SECONDS", 0.001)
        yield server
