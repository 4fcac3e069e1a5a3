import json

import pytest
import torch

import explorer
from explorer.cli import main
from explorer.data.tokenizers import Subwords
from tests.helpers import spoken, write_audio

pytestmark = pytest.mark.filterwarnings("ignore")
LETTERS = [(f"{n}{'xé'[n % 2]}", f"{'xé'[n % 2]}{n}") for n in range(100, 160)]


def train(*arguments, **settings):
    return explorer.train(*arguments, **{"on_progress": lambda _: False} | settings)


def weights_of(model):
    return model.checkpoint.engine.network.state_dict()


def test_the_defaults_keep_what_it_knew_and_the_scores_show_both(load):
    tuned = train("reverse", init="reverse", steps=12)
    assert tuned.scores_before[0].metrics["exact"] > 95 and tuned.scores[0].metrics["exact"] > 95
    assert tuned.scores_before[0].count == tuned.scores[0].count
    assert "--init reverse --steps 12 --seed 0" in tuned.checkpoint.training.command
    assert not weights_of(tuned)["embedding.table"].equal(weights_of(load("reverse"))["embedding.table"])


def test_new_characters_get_rows_and_a_frozen_encoder_stays_as_it_was(load, tmp_path):
    old = load("reverse")
    with pytest.warns(match="“x”, “é”"):
        tuned = train("pairs", LETTERS, init=old, steps=4, learning_rate=0.002, freeze_encoder=True, out=tmp_path / "a")
    again = explorer.load(tmp_path / "a")
    assert again.scores_before == tuned.scores_before and again.decode("12é").source.tokens.unknown == []
    assert again.at(0).decode("3141592").text == "2951413"
    assert again.decode("314").replay.memory.states.equal(old.decode("314").replay.memory.states)
    first, last = weights_of(again.at(0)), weights_of(again)
    for name, rows in (("embedding.table", slice(-2, None)), ("decoder.0.feed_forward.expand.weight", slice(None))):
        assert (first[name][rows] - last[name][rows]).abs().max() > 1e-3


def test_subwords_keep_their_ids(tmp_path):
    pairs = [(f"the cat number {n} sleeps", f"el gato {n} duerme") for n in range(40)]
    old = train("pairs", pairs, preset="tiny", tokenizer="sentencepiece", steps=1)
    tuned = train("pairs", [(source, f"猫 {target}") for source, target in pairs], init=old, steps=1)
    before, after = (model.checkpoint.engine.processor.tokenizer for model in (old, tuned))
    assert isinstance(after, Subwords) and len(after) == len(before) + 1
    assert after.encode(pairs[0][0]) == before.encode(pairs[0][0]) and after.join(after.encode("el 猫")) == "el 猫"


def test_a_stopped_run_goes_on_exactly(tmp_path, every_step, refused, capsys):
    settings = {"steps": 5, "freeze_encoder": True, "test": LETTERS[:5]}
    straight = train("pairs", LETTERS[5:], init="copy", **settings)
    stop = {"out": tmp_path / "a", **settings}
    train("pairs", LETTERS[5:], init="copy", on_progress=lambda progress: progress.step == 2, **stop)
    assert "init" in refused("resume_differs", train, "pairs", LETTERS[5:], init="reverse", **stop)
    resumed = train("pairs", LETTERS[5:], init="copy", **stop)
    torch.testing.assert_close(weights_of(resumed), weights_of(straight), rtol=0, atol=0)
    assert resumed.scores_before == straight.scores_before
    assert (
        main(["train", "copy", "--init", str(tmp_path / "a"), "--steps", "1", "--out", str(tmp_path / "b"), "--json"])
        == 0
    )
    assert json.loads(capsys.readouterr().out)["scores_before"]
    assert "fine-tuned from a," in (tmp_path / "b/README.md").read_text("utf-8")


def test_recordings_are_heard_at_the_models_own_rate(tmp_path):
    for digit in range(3):
        folder = tmp_path / ("test" if digit else "train")
        folder.mkdir(exist_ok=True)
        write_audio(folder / f"{digit}.wav", spoken(f"31{digit}", 16_000), 16_000)
        with (folder / "metadata.csv").open("a") as table:
            table.write("file_name,text\n" * (digit < 2) + f"{digit}.wav,three one {['nought', 'one', 'two'][digit]}\n")
    tuned = train("recordings", tmp_path / "train", test=tmp_path / "test", init="speech", steps=1, batch_size=2)
    assert (
        tuned.scores_before[0].metrics["exact"] == 100
        and tuned.checkpoint.engine.processor.tokenizer.symbols[-1] == "nought"
    )
    assert tuned.at(0).evaluate(tmp_path / "test", ["greedy"])[0].metrics["exact"] == 100


def test_what_does_not_fit_is_refused(refused):
    refused("init_listens", train, "copy", init="speech")
    refused("init_reads", train, "speech", init="copy")
    assert "width" in refused("init_fixed", train, "copy", init="reverse", preset="large")
    refused("freeze_needs_init", train, "copy", freeze_encoder=True)
    refused("init_kind", train, "copy", init=3)
