import copy
import json
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy

import explorer
from explorer.data.tokenizers import BEGIN, BLANK, END, PAD
from explorer.inference.speedups import cross_entropy as chunked
from explorer.inference.speedups import speed_up
from explorer.model.ctc import ctc_loss
from explorer.model.loss import Loss
from explorer.model.modes import Mode
from explorer.options import Recipe
from explorer.tasks import TASKS
from explorer.tasks.base import Example
from explorer.tasks.tatoeba import own_sentences
from explorer.training import driver
from explorer.training.ahead import prepared_from
from explorer.training.batches import counts
from explorer.training.devices import choose_device
from explorer.training.evaluation import of_all_lengths
from explorer.training.metrics import INTERVALS, METRICS
from explorer.training.optimizer import Optimizer
from explorer.training.plan import make_plan
from explorer.training.step import EagerStep
from explorer.training.trainer import Run
from tests.helpers import batch_of, network, weights


def train(task="reverse", **settings):
    return explorer.train(task, **{"device": "cpu", "preset": "tiny", "steps": 12} | settings)


def test_the_default_run_learns_to_reverse():
    greedy, nat = explorer.train("reverse", device="cpu", seed=0).scores
    assert greedy.metrics["exact"] >= 99 and nat.metrics["exact"] >= 99


def test_a_seed_makes_a_run_repeatable_and_leaves_the_callers_randomness_alone():
    state = torch.get_rng_state()
    first, again, other = (weights(train(seed=seed, dropout=0.2)) for seed in (3, 3, 4))
    torch.testing.assert_close(first, again, rtol=0, atol=0)
    assert not first["embedding.table"].equal(other["embedding.table"]) and torch.get_rng_state().equal(state)


@pytest.mark.parametrize("task", ["reverse", "speech"])
def test_a_killed_run_resumes_to_exactly_the_same_model(task, tmp_path, monkeypatch, refused):
    monkeypatch.setattr(driver, "SAVE_SECONDS", 0)
    monkeypatch.setattr("explorer.training.trainer.REPORT_SECONDS", 0)
    settings = {"dropout": 0.1, "batch_size": 4, "steps": 8}

    def kill(progress):
        if progress.step == 6:
            raise SystemExit

    with pytest.raises(SystemExit):
        train(task, out=tmp_path / "run", on_progress=kill, **settings)
    assert explorer.load(tmp_path / "run").checkpoint.training.step == 5
    assert "seed" in refused("resume_differs", train, task, out=tmp_path / "run", seed=1, **settings)
    resumed, straight = train(task, out=tmp_path / "run", **settings), train(task, **settings)
    torch.testing.assert_close(weights(resumed), weights(straight), rtol=0, atol=0)
    assert resumed.checkpoint.history == straight.checkpoint.history and resumed.snapshots == straight.snapshots
    refused("out_has_model", train, task, out=tmp_path / "run", **settings)


@pytest.mark.parametrize("settings", [{}, {"optimizer": "adam"}, {"norm": "after"}, {"warmup": 0}])
def test_learning_rate_10_stops_and_keeps_the_last_good_weights(settings):
    with pytest.warns(UserWarning, match="diverged"):
        model = explorer.train("reverse", learning_rate=10, device="cpu", **settings)
    assert model.checkpoint.training.status == "diverged"
    assert max(slot.loss for slot in model.decode("1234", "teacher-forced", reference="4321").pick()[1]) < 40


@given(
    st.lists(st.lists(st.integers(5, 9), min_size=1, max_size=9), min_size=1, max_size=5),
    st.sampled_from([Mode.EXACT, Mode.CANVAS]),
    st.sampled_from([1, 8]),
)
def test_a_batch_shifts_the_target_and_blanks_no_padding(targets, mode, multiple):
    batch = batch_of(targets, mode, multiple=multiple)
    for row, target in enumerate(targets):
        read, answers, slots, hidden = (x[row].tolist() for x in batch[2:6])
        assert [t for t in read if t != PAD] == [BEGIN, *target] and [t for t in answers if t != PAD] == [*target, END]
        assert [slot == BLANK for slot in slots] == [answer != PAD for answer in hidden] and BLANK in slots
        restored = [
            answer if slot == BLANK else slot for slot, answer in zip(slots, hidden, strict=True) if slot != PAD
        ]
        assert restored == target + [END] * (len(restored) - len(target)) and (END in restored) == (mode is Mode.CANVAS)


def test_blank_filling_trains_on_fully_blank_inputs_and_on_every_other_count():
    blanks = (batch_of([[5] * 6] * 400, Mode.EXACT).nat_read == BLANK).sum(dim=1)
    assert set(blanks.tolist()) == {1, 2, 3, 4, 5, 6} and (blanks == 6).float().mean() > 0.3


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_chunked_loss_and_its_gradients_are_cross_entropys(smoothing, monkeypatch):
    monkeypatch.setattr(chunked, "CELLS", 200)
    states, table, answers = (
        torch.randn(23, 8, requires_grad=True),
        torch.randn(50, 8, requires_grad=True),
        torch.randint(50, (23,)),
    )
    losses = (
        chunked.projected_cross_entropy(states, table, answers, smoothing),
        cross_entropy(states @ table.T, answers, label_smoothing=smoothing, reduction="sum"),
    )
    torch.testing.assert_close(
        *[(loss, *torch.autograd.grad(3 * loss, [states, table])) for loss in losses], atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_ctc_loss_in_parts_equals_the_plain_one(seed):
    """With so few tokens, targets repeat them, and some do not fit their slots."""
    torch.manual_seed(seed)
    states, table = torch.randn(9, 8, 6, requires_grad=True), torch.randn(12, 6, requires_grad=True)
    lengths = torch.randint(1, 6, (9,))
    slots = lengths + torch.randint(0, 4, (9,))
    targets = torch.randint(4, 7, (9, 8)) * (torch.arange(8) < lengths[:, None])
    losses = (
        chunked.projected_ctc_loss(states, table, slots, targets, lengths),
        ctc_loss(states @ table.T, slots, targets, lengths),
    )
    torch.testing.assert_close(
        *[(loss, *torch.autograd.grad(3 * loss, [states, table])) for loss in losses], atol=1e-3, rtol=1e-4
    )


@pytest.mark.parametrize(("kind", "beta", "share"), [("muon", 0.9, 1), ("muon", 0.6, 0.3), ("adam", 0.6, 1)])
def test_the_optimizer_equals_torchs_own(kind, beta, share):
    ours = network().requires_grad_()
    theirs, start = copy.deepcopy(ours), copy.deepcopy(ours)
    matrices = [w for name, w in theirs.named_parameters() if name.startswith(("encoder.", "decoder.")) and w.ndim == 2]
    references = [
        torch.optim.Muon(matrices, 0.01, weight_decay=1, momentum=beta, adjust_lr_fn="match_rms_adamw")
        if kind == "muon"
        else torch.optim.AdamW(matrices, 0.01, (beta, 0.98), 1e-9, weight_decay=1),
        torch.optim.Adam([w for w in theirs.parameters() if w not in set(matrices)], 0.01 * share, (beta, 0.98), 1e-9),
    ]
    optimizer = Optimizer(
        ours,
        Recipe(optimizer=kind, weight_decay=1, momentum=beta, embedding_rate=share, precision="fp32"),
        torch.float32,
    )
    optimizer.rate.fill_(0.01)
    for _ in range(3):
        for our, their in zip(ours.parameters(), theirs.parameters(), strict=True):
            our.grad = torch.randn_like(our)
            their.grad = our.grad.clone()
        for each in (optimizer, *references):
            each.step()
    for our, their, before in zip(ours.parameters(), theirs.parameters(), start.parameters(), strict=True):
        assert (our - their).norm() < 0.05 * (their - before).norm()  # torch's Muon works in bf16


def test_the_paper_preset_is_the_base_model_with_its_schedule():
    plan = make_plan("translate", preset="paper")
    assert make_plan("dates", preset="paper").model.positions == "sinusoidal"
    assert plan.model.size(37_000) == pytest.approx(63e6, rel=0.02)
    for step in (1, 4000, 50_000):
        assert plan.recipe.rate(step) == pytest.approx(512**-0.5 * min(step**-0.5, step * 4000**-1.5))


@pytest.mark.parametrize("mode", [Mode.EXACT, Mode.CANVAS, None])
def test_a_step_reads_no_value_back_so_a_cuda_graph_can_hold_it(mode, monkeypatch):
    """Tensors on the meta device have shapes but no values: reading one, or a shape that depends on one, fails."""
    updated = []
    monkeypatch.setattr(
        "explorer.training.optimizer.adam", lambda weights, *_, **__: updated.extend(weights)
    )  # no meta kernel
    recipe = Recipe(nat=mode is not None, weight_decay=0.1)
    step = EagerStep(network(vocabulary=600).requires_grad_().train().to("meta"), recipe)
    batch = batch_of([[5, 6], [7, 8, 9]], mode or Mode.EXACT, multiple=8)
    assert step(batch, counts(batch), mode).shape == (3,) and updated


@pytest.mark.parametrize(("task", "first"), [("reverse", 0), ("speech-mandarin", 17)])
def test_batches_that_workers_make_ahead_are_the_same_batches(task, first):
    plan = make_plan(task, steps=36, batch_size=2)
    feed = Run(plan, TASKS[task].load(plan.request()), torch.device("cpu")).feed
    for own, ahead in zip(prepared_from(first, feed, 0), prepared_from(first, feed, 2), strict=True):
        assert all(map(torch.equal, own.batch, ahead.batch))
        assert own[1:] == ahead[1:]


def test_bf16_trains_like_fp32():
    losses = [train(precision=precision).checkpoint.history.losses[-1] for precision in ("bf16", "fp32")]
    assert losses[0] == pytest.approx(losses[1], rel=0.05) and losses[0] != losses[1]


def test_the_best_device_is_chosen_and_a_missing_one_refused(monkeypatch, refused):
    monkeypatch.setattr("explorer.training.devices.works", lambda kind: True)
    for cuda, mps, expected in [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]:
        monkeypatch.setattr(torch.cuda, "is_available", lambda there=cuda: there)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda there=mps: there)
        assert (choose_device().type, choose_device("cpu").type) == (expected, "cpu")
    refused("device", choose_device, "cuda")


def test_two_processes_match_one_with_the_same_total_batch(python, tmp_path):
    arguments = (
        "train reverse --preset tiny --steps 12 --batch-size 15 --precision fp32 --device cpu --out two --json".split()
    )
    launcher = (
        "-m torch.distributed.run --nproc-per-node 2 "
        "--rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1"
    )
    done = python(*launcher.split(), "-m", "explorer", *arguments)
    assert [json.loads(line)["steps"] for line in done.stdout.splitlines() if line.startswith("{")] == [12], done.stderr
    one, two = train(batch_size=15, precision="fp32"), explorer.load(tmp_path / "two", "cpu")
    np.testing.assert_allclose(two.checkpoint.history.losses, one.checkpoint.history.losses, rtol=2e-3)
    # A key's bias has no true gradient, so Adam follows rounding noise there.
    compared = [
        {name: x for name, x in weights(model).items() if not name.endswith("key.bias")} for model in (one, two)
    ]
    torch.testing.assert_close(*compared, atol=2e-3, rtol=0)


def test_snapshots_start_from_random_weights_and_are_bounded():
    model = train(steps=40)
    assert model.snapshots[0] == 0 and len(model.snapshots) <= 9
    untrained = train(steps=1, learning_rate=0)
    torch.testing.assert_close(weights(model.at(0)), weights(untrained), atol=2e-3, rtol=0)


def test_a_long_run_that_is_stopped_early_has_a_curve_and_snapshots():
    model = train(steps=100_000, on_progress=lambda progress: progress.step > 70, batch_size=2)
    assert len(model.checkpoint.history.losses) > 30 and model.snapshots[:5] == [0, 8, 16, 32, 64]


def test_a_model_with_rotary_positions_learns_and_opens_again(tmp_path):
    train("sort", preset="default", positions="rotary", nat=False, steps=120, out=tmp_path)
    model = explorer.load(tmp_path, "cpu")
    assert model.scores[0].metrics["exact"] > 50 and model.predict(["90210"]) == [model.decode("90210", "beam").text]


def test_metrics_on_known_cases():
    examples = [Example("", "one two three four"), Example("", "三一四", also=("四一三",))]
    assert METRICS["exact"](["one", "四一三"], examples) == 50
    assert METRICS["bleu"](["cats"], [Example("", "cats")]) == pytest.approx(100)
    assert METRICS["wer"](["One, two four.", "三二四"], examples) == pytest.approx(100 * 2 / 7)
    assert METRICS["bleu"](
        ["one two three four"], [replace(examples[0], target="one two three four five")]
    ) == pytest.approx(100 * np.exp(-0.25))


@pytest.mark.parametrize(("right", "heard"), [("दान", "दिन"), ("كَتَبَ", "كُتُب"), ("ดี", "ดู"), ("5 $", "6 €"), ("é", "e")])
def test_a_mark_or_a_sign_makes_another_word(right, heard):
    examples = [Example("", right)]
    assert METRICS["wer"]([heard], examples) == 100
    assert METRICS["wer"]([unicodedata.normalize("NFD", right) + "!"], examples) == 0


@pytest.mark.parametrize(
    ("right", "written", "tokenizer"),
    [
        ("วันนี้อากาศดีมากเลย", "วันนี้อากาศร้อนมากเลย", "char"),
        ("わたしはねこがすきです", "わたしはいぬがすきです", "char"),
        ("我们明天去公园玩", "我们今天去公园玩", "zh"),
        ("we go to the park today", "we go to the zoo today", "13a"),
    ],
)
def test_bleu_uses_a_tokenizer_that_fits_the_script(right, written, tokenizer):
    expected = sacrebleu.corpus_bleu([written], [[right]], tokenize=tokenizer).score
    assert METRICS["bleu"]([written], [Example("", right)]) == pytest.approx(expected) and expected > 20


def test_intervals_agree_with_their_references():
    examples = [Example(pair.source, pair.target) for pair in own_sentences()]
    texts = [e.target if n % 3 else " ".join(e.target.split()[::-1]) for n, e in enumerate(examples)]
    theirs = sacrebleu.BLEU().corpus_score(texts, [[e.target for e in examples]], n_bootstrap=1000)
    low, high = INTERVALS["bleu"](texts, examples)
    assert low < theirs.score < high and (high - low) / 2 == pytest.approx(theirs._ci, rel=0.2)
    assert INTERVALS["exact"](["a"] * 10, [Example("", "a")] * 10) == pytest.approx((72.25, 100), abs=0.01)  # Wilson
    low, high = INTERVALS["wer"](texts, examples)
    assert 0 < low < METRICS["wer"](texts, examples) < high


@pytest.mark.parametrize("scale_output", [False, True])
@pytest.mark.parametrize("vocabulary", [20, 600])
def test_the_training_loss_is_that_of_the_logits_that_decoding_uses(vocabulary, scale_output):
    made, batch = network(vocabulary, scale_output=scale_output), batch_of([[5, 6], [7, 8, 9]], Mode.EXACT)
    logits = made(batch.source, batch.ar_read)
    expected = cross_entropy(logits.mT, batch.ar_answers, ignore_index=PAD, reduction="sum")
    torch.testing.assert_close(speed_up(Loss(made))(batch).ar, expected)


def test_speech_translate_arrives_at_the_weights_of_speech():
    """The script that makes the bundled models relies on this."""
    english, chinese = (weights(train(task, steps=3, batch_size=4)) for task in ("speech", "speech-translate"))
    torch.testing.assert_close(english, chinese, rtol=0, atol=0)


def test_a_run_saves_into_the_working_directory_and_resumes_at_its_last_step(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(driver, "SAVE_SECONDS", 0)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr("explorer.training.trainer.evaluate", lambda *_: 1 / 0)
        train(out=".")
    assert train(out=".").checkpoint.training.status == explorer.load(tmp_path).checkpoint.training.status == "finished"


def test_padding_for_cuda_graphs_stays_within_the_models_length():
    run = driver.start(make_plan("reverse", max_length=14, steps=3), torch.device("cpu"), None, print)
    run.graphed = True
    assert list(run.train())[-1].step == 3


def test_the_initial_scale_shrinks_the_embeddings_and_each_sublayers_last_matrix():
    def first_weights(scale):
        model = explorer.train("reverse", steps=1, initial_scale=scale, device="cpu")
        return model.checkpoint.snapshots[0]

    plain, small = first_weights(1), first_weights(0.25)
    shrunk = {name for name in plain if not torch.equal(plain[name], small[name])}
    assert {name.split(".")[-2] for name in shrunk} == {"embedding", "output", "contract"}
    for name in shrunk:
        torch.testing.assert_close(small[name], plain[name] / 4, atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", [name for name, task in TASKS.items() if task.generated])
def test_a_bundled_models_command_gives_the_settings_it_was_trained_with(load, name):
    training = load(name).checkpoint.training
    assert make_plan(name, **vars(Recipe()) | training.settings).command == training.command


def test_the_steps_follow_the_data_unless_they_are_given(tmp_path):
    plan = make_plan("pairs")
    assert plan.settings["steps"] is None
    assert [plan.for_rows(rows).recipe.steps for rows in (64, 729, 15_625)] == [500, 750, 1250]
    assert make_plan("pairs", steps=7).for_rows(64).recipe.steps == 7
    pairs, seen = [(str(n), str(n + 1)) for n in range(71)], []
    for _ in range(2):  # the second goes on
        model = train("pairs", data=pairs, steps=None, out=tmp_path, on_progress=lambda it: seen.append(it) or True)
    assert seen[0].steps == seen[1].steps == 500 and seen[0].step < seen[1].step
    assert "--steps 500" in model.checkpoint.training.command


def test_the_timed_examples_are_spread_over_all_lengths():
    assert of_all_lengths(["x" * size for size in (9, 1, 4, 2, 8, 7, 3, 6, 5)], 3) == ["xx", "x" * 5, "x" * 8]
    assert (of_all_lengths(["xx", "x"], 15), of_all_lengths(["x"], 0)) == (["x", "xx"], [])
