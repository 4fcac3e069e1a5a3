import contextlib
import io
import json
import re
from fnmatch import fnmatchcase

import numpy as np
import pytest
import torch

from explorer.data.processor import Source
from explorer.inference.replay import Replay
from explorer.model.modes import Mode
from explorer.views.maps import Maps
from tests.conftest import ROOT
from tests.helpers import network, spoken


def documented():
    """Each pattern in the manual's table of tensors, with its axes."""
    text = (ROOT / "docs" / "looking-inside.md").read_text("utf-8")
    stands_for = {
        "STACK": ["encoder", "decoder"],
        "LAYER": ["encoder.?", "decoder.?"],
        "ATTENTION": ["encoder.?.self", "decoder.?.self", "decoder.?.cross"],
    }
    stands_for["SUBLAYER"] = [*stands_for["ATTENTION"], "encoder.?.feed_forward", "decoder.?.feed_forward"]
    found = {}
    for names, axes in re.findall(r"^\| (`.*`) \| \[(.*?)\] \|", text, re.M):
        for name in re.findall("`(.*?)`", names):
            first, _, rest = name.partition(".")
            found[name] = [f"{start}.{rest}" for start in stands_for.get(first, [first])], axes.split(", ")
    return found


def test_the_manual_lists_every_tensor_with_its_shape_and_no_other():
    listed = documented()
    for settings in ({}, {"positions": "rotary", "norm": "after"}, {"positions": "relative"}):
        replay = Replay(network(**settings), Source(torch.arange(5, 12)), (), ())
        for name, x in replay.activations((3, 3, 3), Mode.CTC, ["*"]).items():
            (row,) = [row for row, (patterns, _) in listed.items() if any(fnmatchcase(name, p) for p in patterns)]
            own = 7 if name.startswith("encoder") else 3
            sizes = {"position": own, "query": own, "key": 7 if ".cross." in name else own}
            sizes |= {"width": 16, "head": 2, "head width": 8, "feed-forward size": 24}
            assert x.shape == tuple(sizes[axis] for axis in listed[row][1]), name
    code = "".join(path.read_text("utf-8") for path in (ROOT / "explorer" / "model").rglob("*.py"))
    probed = {name.rpartition(".")[2] for name in re.findall(r'probe\("([\w.]+)"', code)} - {"mask", "name"}
    assert probed == {row.rpartition(".")[2] for row in listed}


def test_activations_are_what_hooks_see_and_belong_to_the_caller(load):
    trace, seen = load("sort").decode("3141", "beam", width=2), {}
    model, read = trace.replay.network, [slot.read for slot in trace.pick()[1]]
    parts = {"encoder.1.output": model.encoder[1], "decoder.0.cross.change": model.decoder[0].cross_attention}
    with contextlib.ExitStack() as hooks, torch.no_grad():
        for name, part in parts.items():
            hooks.enter_context(part.register_forward_hook(lambda _, __, x, name=name: seen.update({name: x[0]})))
        model(trace.source.values[None], torch.tensor([read]))
    found = trace.activations(*parts)
    assert list(found) == list(parts) and all(np.allclose(found[name], seen[name], atol=1e-5) for name in parts)
    weights = trace.activations("decoder.*.cross.weights", step=1, hypothesis=1)
    np.testing.assert_allclose(list(weights.values()), trace.attention("cross", 1, 1), atol=1e-6)
    trace.activations("encoder.positions")["encoder.positions"][:] = 0
    assert trace.activations("encoder.positions")["encoder.positions"].any()


@pytest.mark.parametrize("decoder", ["greedy", "beam", "mask-predict", "draft-verify"])
def test_a_patch_of_every_tensor_that_changes_nothing_changes_nothing(load, decoder):
    plain, patched = (load("reverse").decode("31415", decoder, patch=patch) for patch in (None, {"*": lambda x: x}))
    assert (patched.text, patched.passes) == ("51413", plain.passes)
    np.testing.assert_allclose(patched.attention("cross"), plain.attention("cross"), atol=1e-4)


@pytest.mark.parametrize("name", ["encoder.output", "encoder.lookup", "decoder.output", "decoder.*.cross.heads"])
@pytest.mark.parametrize("decoder", ["greedy", "beam", "nat-length"])
def test_another_traces_tensors_bring_its_answer(load, name, decoder):
    model = load("reverse")
    patch = model.decode("27182", decoder).activations(name)
    assert model.decode("31415", decoder, patch=patch).text == "28172"
    assert model.decode("31415", decoder).text == "51413"


def test_sound_can_be_patched_too(load):
    model, clip = load("speech"), spoken("31")
    trace = model.decode(clip, patch={"encoder.embedding": lambda x: x.flip(0)})
    ours, plain = (each.activations("encoder.embedding")["encoder.embedding"] for each in (trace, model.decode(clip)))
    assert np.array_equal(ours, plain[::-1]) and trace.text != "three one"


def test_a_function_may_work_in_place_and_does_what_switching_a_head_off_does(load):
    def silence(heads):
        heads[2] = 0
        return heads

    model, off = load("sort"), [("cross", 1, 2), ("cross", 1, 0)]
    both = model.score("3141", "1134", patch={"decoder.1.cross.heads": silence}, off=off[1:])
    np.testing.assert_allclose(both, model.score("3141", "1134", off=off), atol=1e-5)
    assert abs(both - model.score("3141", "1134", off=off[1:])).max() > 1e-4
    model.decode("3141", patch={"encoder.positions": torch.Tensor.zero_})
    assert model.checkpoint.engine.network.source_positions.table.any()


def test_patched_weights_are_the_ones_shown(load):
    even = {"encoder.0.self.scores": torch.zeros_like, "decoder.1.cross.weights": lambda x: 0 * x + 0.2}
    trace = load("sort").decode("3141", patch=even)
    assert np.allclose(trace.attention("encoder")[0], 0.2) and np.allclose(trace.attention("cross")[1], 0.2)


def test_a_patch_that_mixes_slots_meets_all_of_them_and_each_pass_is_shown_as_it_ran(load):
    lengths = []

    def mix(x):
        lengths.append(len(x))
        return x + x.mean(dim=0)

    trace = load("copy").decode("3141", patch={"decoder.0.output": mix})
    assert lengths == list(range(1, trace.passes + 1))
    maps = Maps(trace)
    head = maps.heads(("cross",), means=False)[-1]
    np.testing.assert_allclose(maps.sheet(head, 1), trace.attention("cross", 1)[-1, -1], atol=1e-4)
    chances = [slot.probability for slot in trace.pick()[1]]
    scored = load("copy").score("3141", trace.output.tokens, patch={"decoder.0.output": mix})
    np.testing.assert_allclose(np.exp(scored)[: len(chances)], chances, atol=1e-4)


def test_wrong_names_and_patches_are_refused(load, refused):
    model = load("copy")
    assert "encoder.output" in refused("no_tensor", model.decode("1234").activations, "encoder.ouput")
    refused("no_tensor", model.decode, "1234", patch={"encoder.9.output": abs})
    refused("patch_form", model.decode, "1234", patch=abs)
    longer = model.decode("123456").activations("encoder.output")["encoder.output"]
    wrong = {"patch_shape": [longer, longer[0], lambda x: x[0]], "patch_kind": ["0", lambda x: None]}
    for key, patches in (wrong | {"patch_nan": [lambda x: x / 0]}).items():
        for patch in patches:
            assert "encoder.output" in refused(key, model.decode, "1234", patch={"encoder.output": patch})
    own = model.using(attention=lambda query, key, value, mask: (query, mask / mask.sum(dim=-1, keepdim=True)))
    refused("patch_own_attention", own.decode, "1234", patch={"*.weights": abs})


def test_a_score_is_the_models_own_log_probability_of_each_token_and_of_end(load, refused):
    model = load("reverse")
    engine = model.checkpoint.engine
    tokenizer, source = engine.processor.tokenizer, engine.processor.read("1234").values
    for target in ("4921", ""):
        tokens = [tokenizer.begin, *tokenizer.split(target).ids, tokenizer.end]
        logits = engine.network(source[None], torch.tensor([tokens[:-1]]))[0].detach()
        losses = torch.nn.functional.cross_entropy(logits, torch.tensor(tokens[1:]), reduction="none")
        np.testing.assert_allclose(model.score("1234", target), -losses, atol=1e-4)
    assert "target" in refused("in_option", model.score, "1234", "abc")
    refused("setting_unknown", model.score, "1234", "4321", language="es")


def test_the_last_layers_guess_is_the_output_and_an_earlier_one_is_the_model_cut_short(load):
    model = load("add")
    trace = model.decode("358+467")
    lens, first = trace.logit_lens(), trace.activations("decoder.0.output")["decoder.0.output"]
    assert lens.tokens[-1] == [*trace.tokens, "END"] and np.allclose(lens.probabilities.sum(axis=-1), 1, atol=1e-5)
    np.testing.assert_allclose(lens.written[-1], [slot.probability for slot in trace.pick()[1]], atol=1e-4)
    cut_short = model.score("358+467", "825", patch={f"decoder.{len(lens.tokens) - 1}.output": first})
    np.testing.assert_allclose(lens.written[0], np.exp(cut_short), atol=1e-4)


def test_a_heads_rank_is_the_change_in_the_score_when_it_is_off_too(load):
    model, off = load("sort"), [("encoder", 0, 1)]
    trace = model.decode("3141592", off=off)
    ranked, whole = trace.rank_heads(), model.score("3141592", trace.text, off=off).sum()
    changes = [model.score("3141592", trace.text, off=[*off, head]).sum() - whole for head, _ in ranked]
    assert len(ranked) == 23 and ranked[0][1] < -0.1 and ranked == sorted(ranked, key=lambda entry: entry[1])
    np.testing.assert_allclose([change for _, change in ranked], changes, atol=1e-3)


def test_each_cell_of_patching_is_that_one_swap_made_by_hand(load, monkeypatch):
    monkeypatch.setattr("explorer.analysis.answers.WORK_AT_ONCE", 50_000)  # several batches for each layer
    model = load("add")
    first, second = model.decode("358+467"), model.decode("338+467")
    found, theirs = first.patching(second), second.activations()
    assert (found.slot, found.token, found.other) == (1, "2", "0") and found.before < 0.01 < 0.99 < found.after
    early = ["encoder.0.self.input", *(f"encoder.{layer}.output" for layer in range(len(found.encoder) - 1))]
    late = [f"decoder.{layer}.output" for layer in range(len(found.decoder))]
    for name, row in zip([*early, *late], [*found.encoder, *found.decoder], strict=True):
        for position, chance in enumerate(row):
            swapped = first.activations(name)[name]
            swapped[position] = theirs[name][position]
            assert np.exp(model.score("358+467", "80", patch={name: swapped})[1]) == pytest.approx(chance, abs=1e-3)


def test_patching_works_for_nat_and_says_what_it_needs(load, refused):
    model = load("reverse")
    first = model.decode("1234", "nat-length")
    found = first.patching(model.decode("1934"))
    assert (found.slot, found.other, found.encoder[0].argmax(), found.decoder[-1].argmax()) == (2, "9", 1, 2)
    assert "4 positions and the second has 5" in refused("patch_length", first.patching, model.decode("12345"))
    refused("patch_same", model.decode("1234", prefix="7").patching, first)
    refused("patch_trace", first.patching, load("copy").decode("1934"))
    refused("patch_trace", first.patching, "1934")


def test_the_notebook_runs_and_prints_what_it_shows():
    """Apart from its decimals, which may differ between processors."""
    cells = json.loads((ROOT / "docs" / "looking-inside.ipynb").read_bytes())["cells"]
    names = {}
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec("".join(cell["source"]), names)
        shown = "".join(line for output in cell["outputs"] for line in output["text"])
        assert len({re.sub(r" *[-+]?\d+\.\d+", " #", text) for text in (printed.getvalue(), shown)}) == 1
    assert names["trace"].text == "in the garden"
