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


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQ2SEQ_EXPLORER_CACHE", str(tmp_path / "cache"))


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
