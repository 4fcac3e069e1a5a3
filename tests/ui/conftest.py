import json
import shutil
import time
from dataclasses import replace

import pytest

from explorer.ui.scene import Scene
from explorer.ui.server.turns import Turns
from explorer.ui.state.limits import PRIVATE, SHARED
from explorer.ui.state.site import Site
from tests.helpers import run_loop


class Page:
    """A visitor without a browser: holds a scene and sends requests, as the page does."""

    def __init__(self, site, secret, **scene):
        self.site, self.secret, self.scene = site, secret * 16, Scene().model_dump(mode="json") | scene

    def set(self, changes):
        for path, value in json.loads(json.dumps(changes)).items():
            *owners, last = (int(name) if name.isdigit() else name for name in path.split("."))
            owner = self.scene
            for name in owners:
                owner = owner[name] if isinstance(owner, list) else owner.setdefault(name, {})
            owner[last] = value

    def ask(self, name, args=None):
        request = {"name": name, "visitor": self.secret, "scene": self.scene, "args": args}
        reply = run_loop(Turns(self.site).answer(request))
        json.dumps(vars(reply), allow_nan=False)
        self.set(reply.set)
        return reply

    def until(self, name, done=lambda reply: not reply.again):
        for _ in range(4000):
            if done(reply := self.ask(name)):
                return reply
            time.sleep(0.03)
        raise AssertionError(f"{name} never got there")

    def upload(self, action, name, content):
        path = self.site.outgoing(name)
        path.write_bytes(content)
        return self.ask(action, str(path))

    def train(self, **settings):
        self.set({"train.settings": settings, "tab": "train"})
        assert not (error := self.ask("start_run").error), error
        return self.scene["train"]["watch"][0]


@pytest.fixture(scope="session")
def shared_site():
    site = Site(replace(SHARED, models=40), "cpu")
    yield site
    site.jobs.close()


@pytest.fixture
def start_app(tmp_path, monkeypatch):
    """Each call starts another app on the same data folder, and gives a page of it."""
    monkeypatch.setenv("SEQ2SEQ_EXPLORER_HOME", str(tmp_path / "home"))
    sites = []

    def start(limits=PRIVATE, secret="a", code=(), **scene):
        sites.append(Site(limits, "cpu", code=code))
        return Page(sites[-1], secret, **scene)

    yield start
    for site in sites:
        site.jobs.close()


@pytest.fixture
def visitor(shared_site):
    shared_site.visitors.known.clear()
    for shelf in shared_site.store.folder.iterdir():
        shutil.rmtree(shelf)
    return lambda secret="a", **scene: Page(shared_site, secret, **scene)
