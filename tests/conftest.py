import functools
import os
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
import torch

import explorer

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SEQ2SEQ_EXPLORER_TEST_DATA", ROOT.parent / "shared" / "data"))

torch.set_num_threads(1)
hypothesis.settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("quick")


def pytest_terminal_summary(terminalreporter):
    for report in unexpected_skips(terminalreporter):
        terminalreporter.write_line(f"UNEXPECTED SKIP {report.nodeid}: {report.longrepr[2]}", red=True)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(session.config, "workerinput") and unexpected_skips(reporter):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def unexpected_skips(reporter):
    """In CI, a test may skip only for want of a GPU, or of the public data where it is really absent."""
    expected = [
        "needs a CUDA GPU",
        "needs a CUDA build of torch",
        *["the public data sets are not here"] * (not DATA.is_dir()),
    ]
    skipped = reporter.stats.get("skipped", []) if os.environ.get("CI") else []
    return [report for report in skipped if not any(reason in report.longrepr[2] for reason in expected)]


@pytest.fixture(scope="session")
def load():
    """Models are loaded once. Only a Hub that cannot be reached skips a test."""

    @functools.cache
    def loaded(name):
        try:
            return explorer.load(name, "cpu")
        except explorer.ExplorerError as error:
            if error.message.key == "error.hub_offline":
                pytest.skip(str(error))
            raise

    return loaded


@pytest.fixture(scope="session")
def public_data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are not here; set SEQ2SEQ_EXPLORER_TEST_DATA")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No test touches the user's own models."""
    os.environ["SEQ2SEQ_EXPLORER_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQ2SEQ_EXPLORER_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def every_step(monkeypatch):
    """A run reports after each step, so that a test can stop it at a known one."""
    monkeypatch.setattr("explorer.training.trainer.REPORT_SECONDS", 0)


@pytest.fixture
def refused():
    """`refused(key, function, ...)` returns the message, which must be the one with that key."""

    def check(key, function, *arguments, **options):
        with pytest.raises(explorer.ExplorerError) as caught:
            function(*arguments, **options)
        assert caught.value.message.key == f"error.{key}", str(caught.value)
        return str(caught.value)

    return check


@pytest.fixture
def python(tmp_path):
    """Runs Python in a process of its own, in an empty folder."""

    def run(*arguments, **environment):
        environment = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"} | environment
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)

    return run


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The stand-in Hub's repositories. This computer is logged in to it as `teacher`."""
    from huggingface_hub import constants

    from tests.helpers import serving
    from tests.hub import hub_handler

    repositories = {}
    with serving(hub_handler(repositories)) as address:
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_CACHE": str(tmp_path / "hub"),
        }.items():
            monkeypatch.setattr(constants, name, value)
        for name, value in {
            "HF_ENDPOINT": address,
            "HF_HOME": str(tmp_path / "home"),
            "HF_TOKEN": "hf_teacher",
        }.items():
            monkeypatch.setenv(name, value)
        yield repositories
