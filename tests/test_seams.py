"""Each kind of addition takes one new file, one line and its words. They are made here in a copy of the package."""

import json
import re
import shutil
from graphlib import TopologicalSorter

from explorer.decoding import DECODERS
from explorer.views.linker import link
from scripts import make_types
from tests.conftest import ROOT

NEW_FILES = {
    "decoding/second_best.py": """
from dataclasses import dataclass
from explorer.decoding.decoder import Autoregressive
from explorer.settings import between

@dataclass(frozen=True, kw_only=True)
class SecondBest(Autoregressive):
    name = "second-best"
    count: int = between(1, 9, default=2)

    def decode(self, model):
        tokens = []
        for _ in range(self.count):
            tokens.append(int(model.next_token(tokens).topk(2).indices[1]))
        return tokens
""",
    "tasks/double.py": """
from explorer.tasks.base import Example, Task
from explorer.tasks.toys import Toy, digits

TASK = Task("double", Toy(lambda rng: Example(text := digits(rng), text * 2)), {"steps": 2}, ("1234",), generated=True)
""",
    "model/positions/alibi.py": """
import torch
from explorer.model.positions.base import InAttention, Positions

class Alibi(Positions):
    def in_attention(self, start, length, causal):
        keys = torch.arange(start + length)
        return InAttention(bias=-(keys - keys[start:, None]).abs().float().expand(1, 4, -1, -1))

SCHEME = Alibi
""",
    "storage/pretrained/mine.py": """
from explorer.storage.pretrained.family import Family

FAMILY = Family("mine", lambda config: config.get("model_type") == "mine", lambda config: None, lambda *_: None)
""",
    "messages/es.json": '{"player.tab_decode": "Decodificar"}',
}
REGISTRATIONS = {
    "decoding/__init__.py": (
        "DraftVerify]",
        "DraftVerify, __import__('explorer.decoding.second_best', fromlist='_').SecondBest]",
    ),
    "tasks/__init__.py": ("ALL = [", "ALL = [__import__('explorer.tasks.double', fromlist='_').TASK,"),
    "model/config.py": ('"rotary",', '"rotary", "alibi",'),
    "storage/pretrained/__init__.py": (
        "FAMILIES = [",
        "FAMILIES = [__import__('explorer.storage.pretrained.mine', fromlist='_').FAMILY,",
    ),
    "messages/__init__.py": ('"zh": "中文"', '"zh": "中文", "es": "ES"'),
}
WORDS = "decoder.second-best decoder.second-best.hint setting.second-best.count setting.second-best.count.hint"
WORDS += " task.double about.double choice.alibi stop.positions.alibi"
USE = """
import explorer
from explorer.cli import main
from explorer.storage.pretrained import family_of
from explorer.ui.server.requests import Asked
from explorer.ui.state.limits import PRIVATE
from explorer.ui.state.site import Site

assert "copy" in explorer.__file__ and family_of({"model_type": "mine"}, "")
assert main("train double --positions alibi --out mine".split()) == 0
assert main("decode mine 1234 --decoder second-best --count 3 --html a.html".split()) == 0
site = Site(PRIVATE, "cpu")
scene = {"language": "es", "lanes": [{"decoder": "second-best"}, {}], "inside": {"stop": "decoder.positions"}}

def ask(name, args=None):
    reply = Asked.read(site, {"name": name, "visitor": "a" * 16, "scene": scene, "args": args}).attempt()[0]
    assert not reply.error, (name, reply.error)
    return reply

scene["model"] = ask("load_named", ["mine"]).set["model"]
assert len(ask("trace").data["lanes"][0]["frames"]) == 2
assert "Decodificar" in str(ask("header").nodes) and "['in_attention']" in str(ask("inside").nodes)
assert all(word in str(ask("train").nodes) for word in ("task.double", "choice.alibi"))
ask("cell"), ask("ablation")
"""


def test_a_new_decoder_task_position_scheme_family_and_language(python, tmp_path):
    package = shutil.copytree(ROOT / "explorer", tmp_path / "copy/explorer")
    (package.parent / "checkpoints").symlink_to(ROOT / "checkpoints")
    for name, text in NEW_FILES.items():
        (package / name).write_text(text)
    for name, (old, new) in REGISTRATIONS.items():
        (package / name).write_text((package / name).read_text("utf-8").replace(old, new), "utf-8")
    english = package / "messages/en.json"
    english.write_text(json.dumps(json.loads(english.read_bytes()) | {key: key for key in WORDS.split()}))
    done = python("-c", USE, PYTHONPATH=str(package.parent))
    assert done.returncode == 0, done.stderr


def test_no_view_asks_for_a_decoders_name():
    sources = [path for folder in ("views", "web") for path in (ROOT / "explorer" / folder).rglob("*.[pj][ys]")]
    names = re.compile("|".join(f'"{name}"' for name in DECODERS if name != "greedy"))  # Compare's yardstick
    assert sources and not [path for path in sources if names.search(path.read_text("utf-8"))]


def test_no_module_is_part_of_an_import_cycle():
    import grimp

    graph = grimp.build_graph("explorer", cache_dir=None)
    graph.remove_import(importer="explorer", imported="explorer.api")  # made on first use, not on import
    TopologicalSorter({name: graph.find_modules_directly_imported_by(name) for name in graph.modules}).prepare()
    assert "player/player.js" in link("app/main.js")  # which refuses a cycle too


def test_the_types_of_the_payloads_are_pythons():
    assert make_types.PATH.read_text("utf-8") == make_types.declarations(), "run: python -m scripts.make_types"
