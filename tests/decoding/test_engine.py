"""Decoding with real networks."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch

import explorer
from explorer.analysis.ranking import log_probability, rank_heads
from explorer.data.tokenizers import BEGIN, END
from explorer.decoding.model import Model
from explorer.model.cache import Cache
from explorer.model.loss import Loss
from explorer.model.modes import Mode
from explorer.model.probe import Probe
from explorer.tasks.speech import spoken_example
from explorer.training.batches import make_batch

SENTENCE = "El tren llegó veinte minutos tarde."
FREE_RUNNING = ["greedy", "beam", "nat-length", "nat-end", "mask-predict", "draft-verify"]


@pytest.mark.parametrize("decoder", FREE_RUNNING)
def test_predict_in_a_batch_equals_decode_alone(load, decoder):
    model, sources = load("translate"), ["Tengo dos perros.", SENTENCE, "他比我高。", "Hola."]
    assert model.predict(sources, decoder) == [model.decode(source, decoder).text for source in sources]


@pytest.mark.parametrize("decoder", [*FREE_RUNNING, "sample"])
def test_the_plain_model_decodes_as_the_app_does(load, decoder):
    trace = load("translate").decode(SENTENCE, decoder, **{"slots": 20} if decoder == "nat-end" else {})
    plain = Model(trace.replay.network, trace.source.values.tolist())
    assert trace.decoder.decode(plain) == trace.output.tokens


def test_the_example_that_opens_the_model_runs():
    example = textwrap.dedent(explorer.model.__doc__.split("\n\n")[2])
    torch.manual_seed(0)
    exec(example, names := {})
    assert names["written"] == [BEGIN, 9, 8, 7, END]


@pytest.mark.parametrize("decoder", ["greedy", "sample", "nat-end"])
def test_batches_decoded_side_by_side_keep_their_order_and_the_thread_count(load, decoder, monkeypatch, request):
    model, sources = load("reverse"), [str(7**power)[:12] for power in range(4, 40)]
    together = model.predict(sources, decoder)
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    monkeypatch.setattr("explorer.inference.batches.POSITIONS", 40)
    torch.set_num_threads(2)
    assert model.predict(sources, decoder) == together
    with ThreadPoolExecutor(1) as pool:
        assert torch.get_num_threads() == pool.submit(torch.get_num_threads).result() == 2


@pytest.mark.parametrize("decoder", [*FREE_RUNNING, "sample"])
def test_attention_has_each_sides_own_length_and_rows_that_sum_to_one(load, decoder):
    trace = load("add").decode("128+367", decoder)
    slots = len(trace.pick()[1])
    for kind, shape in {"encoder": (8, 8), "decoder": (slots, slots), "cross": (slots, 8)}.items():
        assert trace.attention(kind).shape == (2, 4, *shape)
        np.testing.assert_allclose(trace.attention(kind).sum(axis=-1), 1, atol=1e-5)
    assert np.triu(trace.attention("decoder"), 1).any() == (decoder in ("nat-length", "nat-end", "mask-predict"))


def test_the_replay_gives_the_weights_that_cached_decoding_had(load):
    trace = load("translate").decode(SENTENCE)
    network, cache, seen = trace.replay.network, Cache(), []
    with torch.inference_mode():
        for token in [BEGIN, *trace.output.tokens]:
            probe = Probe(("decoder.1.cross.weights",))
            network.decode(torch.tensor([[token]]), trace.replay.memory, Mode.AR, cache=cache, probe=probe)
            seen.append(probe.seen["decoder.1.cross.weights"][0])
    np.testing.assert_allclose(trace.attention("cross")[1], torch.cat(seen, dim=1), atol=1e-5)
    np.testing.assert_allclose(trace.attention("cross", step=2), trace.attention("cross")[:, :, :3], atol=1e-5)
    np.testing.assert_allclose(
        trace.attention("encoder")[2], trace.replay.encoder("weights")["encoder.2.self.weights"][0], atol=1e-6
    )


def test_a_beams_heatmap_belongs_to_its_hypothesis(load):
    model = load("translate")
    trace = model.decode(SENTENCE, "beam")
    for place, hypothesis in enumerate(trace.steps[3].hypotheses):
        alone = model.decode(SENTENCE, "teacher-forced", reference=hypothesis.read[1:])
        np.testing.assert_allclose(trace.attention("cross", 3, place), alone.attention("cross"), atol=1e-5)
        assert [slot.probability for slot in hypothesis.slots[:-1]] == pytest.approx(
            [s.expected.probability for s in alone.pick()[1][:-1]], abs=1e-4
        )
    assert len({hypothesis.read for hypothesis in trace.steps[3].hypotheses}) > 1


@pytest.mark.parametrize("prefix", ["", "The bus"])
def test_a_check_from_the_cache_has_the_numbers_of_a_whole_pass(load, prefix):
    model, source = load("translate"), "Si llueve mañana, mi hermana y yo iremos al museo con los niños."
    checks = model.decode(source, "draft-verify", prefix=prefix).steps[1:]
    assert len(checks) > 1
    for (check,) in (step.hypotheses for step in checks):
        whole = model.decode(source, "teacher-forced", reference=check.read[1:]).pick()[1]
        for ours, theirs in zip(check.slots, whole, strict=True):
            np.testing.assert_allclose([c[:2] for c in ours.alternatives], [c[:2] for c in theirs.alternatives], 1e-3)
            if ours.expected:
                assert ours.expected[:2] == pytest.approx(theirs.expected[:2], abs=1e-4)


def test_teacher_forced_losses_add_up_to_the_training_loss(load):
    engine, reference = load("translate").checkpoint.engine, "The train was late."
    slots = load("translate").decode(SENTENCE, "teacher-forced", reference=reference).pick()[1]
    pair = engine.processor.read(SENTENCE), engine.processor.tokenizer.encode(reference)
    batch = make_batch([pair], Mode.EXACT, engine.training_range, 128, np.random.default_rng(0))
    with torch.no_grad():
        assert sum(slot.loss for slot in slots) == pytest.approx(float(Loss(engine.network)(batch).ar), rel=1e-4)


def test_a_model_with_dropout_is_inspected_without_it():
    model = explorer.train("reverse", steps=2, dropout=0.5, device="cpu")
    first, second = (model.decode("1234", "nat-length").attention("cross") for _ in range(2))
    np.testing.assert_array_equal(first, second)
    np.testing.assert_allclose(first.sum(axis=-1), 1, atol=1e-5)


def test_decoding_works_within_a_callers_autocast(load):
    with torch.autocast("cpu"):
        assert [load("reverse").decode("12345", name).text for name in ("greedy", "nat-length")] == ["54321"] * 2


def test_threads_that_share_a_model_get_what_they_get_alone(load):
    model, blind = load("reverse"), [("cross", layer, head) for layer in range(2) for head in range(4)]

    def decode(off):
        trace = model.decode("3141592", off=off)
        return trace.text, trace.attention("cross").tobytes()

    alone = [decode([]), decode(blind)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(decode, [[], blind] * 12)) == alone * 12
    assert alone[0][0] == "2951413" != alone[1][0]


def test_the_ranking_agrees_with_switching_heads_off(load):
    model = load("reverse")
    ranked = rank_heads(model.decode("3141592"))
    assert len(ranked) == 24
    for head, expected in (ranked[0], next(entry for entry in ranked if entry[0].kind == "encoder")):
        slots = model.decode("3141592", "teacher-forced", reference="2951413", off=[head]).pick()[1]
        assert -sum(slot.loss for slot in slots) == pytest.approx(expected, abs=1e-3)


def test_nat_is_refused_by_a_model_that_never_learned_it(refused):
    model = explorer.train("reverse", steps=2, nat=False, device="cpu")
    assert "greedy" in refused("ar_only", model.decode, "1234", "nat-length")


def test_bad_input_is_refused_with_its_cause(load, refused, tmp_path):
    decode = load("reverse").decode
    assert "127" in refused("text_empty", decode, " \n")
    assert "200" in refused("text_long", decode, "1" * 200)
    assert "“x”" in refused("text_unknown", decode, "12x4")
    refused("text_huge", decode, "1" * 10**6)
    refused("wants_text", decode, tmp_path)
    refused("wants_audio", load("speech").decode, "three")
    refused("wants_list", load("reverse").predict, "1234")
    refused("decoder_unknown", decode, "1234", "best")
    refused("setting_unknown", decode, "1234", width=2)
    refused("setting_whole", decode, "1234", "nat-length", length=129)
    refused("needs_reference", decode, "1234", "teacher-forced")
    refused("no_head", decode, "1234", off=[("cross", 9, 0)])
    refused("no_step", decode("1234").attention, "cross", step=99)
    refused("edit_slot", decode, "1234", "mask-predict", edits=[(1, 9, "3")])
    refused("edit_form", decode, "1234", "mask-predict", edits=[("a", 1)])
    refused("edit_form", decode, "1234", "mask-predict", edits=(1, 0))
    refused("pin_special", decode, "1234", "mask-predict", edits=[(1, 0, 2)])
    refused("no_head", decode, "1234", off=7)
    assert "In prefix" in refused("in_option", decode, "1234", prefix="x")
    assert "input" not in refused("in_option", decode, "1234", prefix="1" * 200)
    assert decode("1234", prefix=None).text == "4321" and decode("1234", off=("cross", 0, 1)).replay.off == (
        ("cross", 0, 1),
    )
    refused("one_token", decode, "1234", "mask-predict", edits=[(1, 0, "33")])


def test_doubtful_input_runs_and_says_why_it_is_doubtful(load):
    assert "outside the training range of 4 to 12" in str(load("reverse").decode("1234567890123456").notes[0])
    assert "“☃”" in str(load("translate").decode("Hola ☃").notes[0])
    with pytest.warns(UserWarning, match="Input 1 .*☃"):
        assert len(load("translate").predict(["Hola.", "Hola ☃"])) == 2
    assert load("reverse").decode("3 1 4 1 5").notes == ()


def test_one_pass_nat_stumbles_on_an_example_that_greedy_gets_right(load):
    source = load("translate").checkpoint.examples[2]
    greedy, nat = (load("translate").decode(source, decoder).text for decoder in ("greedy", "nat-length"))
    assert greedy == "They are going to the park tomorrow." and "the the" in nat


def test_a_batch_of_mask_predict_with_every_slot_pinned(load):
    pins = [(0, slot, digit) for slot, digit in enumerate("77")]
    assert load("reverse").predict(["1234", "5678"], "mask-predict", length=2, edits=pins) == ["77", "77"]


@pytest.mark.parametrize("decoder", ["greedy", "ctc", "mask-predict"])
def test_heads_ranked_together_score_as_each_does_alone_and_arrive_in_parts(load, decoder):
    trace, parts = load("speech").decode(spoken_example("en:314", 8000), decoder), []
    ranked = rank_heads(trace, lambda done, total, so_far: parts.append((done, so_far)))
    assert [left for _, left in ranked] == pytest.approx([log_probability(trace, [it]) for it, _ in ranked], abs=1e-3)
    assert len(parts) == 7 and all(len(so_far) == done and set(so_far) < set(ranked) for done, so_far in parts)


def test_a_small_model_keeps_to_two_threads_and_to_the_cpu_unless_told(load, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(6)
    model, seen = explorer.load("reverse", "cpu"), set()
    model.decode("1234", patch={"decoder.output": lambda x: seen.add(torch.get_num_threads()) or x})
    assert (min(seen), torch.get_num_threads()) == (2, 6)
    for insisted, device in ((False, "cpu"), (True, "meta")):
        model.checkpoint.engine.move(torch.device("meta"), insisted)
        assert model.checkpoint.engine.network.embedding.table.device.type == device
