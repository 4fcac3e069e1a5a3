"""One visitor's heavy work must not harm the class."""

import asyncio
import threading
import time
from contextvars import copy_context

import numpy as np
import pytest

import explorer
from explorer.data.budget import BUDGET, Budget
from explorer.messages import ExplorerError
from explorer.training import devices
from explorer.ui.queue import scheduler
from explorer.ui.queue.backends import WorkerProcess
from explorer.ui.server.turns import MOST_FOR_ONE, Turns
from explorer.ui.state.limits import PRIVATE
from explorer.ui.state.work import ASKER, Asker, Pending, WorkQueue
from explorer.ui.state.work import MOST_FOR_ONE as MOST_WORK
from tests.helpers import run_loop, spoken, text_of, write_audio, zipped

WIDE = {"model": "reverse", "source": "1234567890" * 2, "lanes": [{"decoder": "beam", "options": {"width": 8}}, {}]}
ENDLESS = {"steps": 20_000, "width": 16}


def ask(queue, owner, key, make):
    def as_owner():
        ASKER.set(Asker(owner))
        try:
            return queue.get(key, make, "wait.compare")
        except Pending as pending:
            return pending.message

    return copy_context().run(as_owner)


def until(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


@pytest.fixture
def gate():
    """Work that goes on until the gate opens."""
    opened = threading.Event()
    yield opened
    opened.set()


def test_work_takes_turns_runs_once_and_is_bounded(gate):
    queue, order = WorkQueue(16), []
    ask(queue, "a", "first", lambda report: gate.wait())
    until(lambda: queue.running)
    for owner, key in [("a", "a2"), ("a", "a3"), ("b", "b1"), ("c", "b1"), ("c", "c1")]:
        told = ask(queue, owner, key, lambda report, key=key: order.append(key))
    assert (told.key, told.values["ahead"]) == ("wait.queued", 2)
    with pytest.raises(ExplorerError, match="busy"):
        for number in range(MOST_WORK):
            ask(queue, "a", number, lambda report: None)
    gate.set()
    until(lambda: not queue.under_way())
    assert order == ["b1", "c1", "a2", "a3"]


def test_abandoned_work_stops_or_never_starts_and_a_failure_is_tried_again():
    queue, ran = WorkQueue(16, patience=0.05), []

    def endless(report):
        while True:
            report(1, 2)

    ask(queue, "a", "endless", endless)
    ask(queue, "b", "behind", ran.append)
    ask(queue, "a", "endless", endless)  # so that it is given up last
    until(lambda: not queue.under_way())
    assert not ran
    queue.patience = 60
    ask(queue, "a", "fails", lambda report: 1 / 0)
    until(lambda: not queue.under_way())
    with pytest.raises(ZeroDivisionError):
        ask(queue, "a", "fails", ran.append)
    until(lambda: ask(queue, "a", "fails", lambda report: 7) == 7)


def test_a_decoding_gives_way_before_each_pass_and_ends_there_when_abandoned(load):
    pauses = []

    def give_way():
        pauses.append(None)
        if len(pauses) == 8:
            queue.running[0].patience = -1

    queue = WorkQueue(16, give_way=give_way)
    for source, paused in (("1234", 5), ("123456789", 8)):
        ask(queue, "a", source, lambda report, source=source: load("reverse").predict([source]))
        until(lambda: not queue.under_way())
        assert len(pauses) == paused
    assert list(queue.done) == ["1234"]


def test_light_work_and_previews_pass_heavy_work_which_is_told_its_place(visitor, gate, monkeypatch):
    heavy, light = visitor("h", **WIDE), visitor("l", model="reverse", source="1234", train={"task": "pairs"})
    for queue in (heavy.site.decoding, heavy.site.background):
        monkeypatch.setattr(queue, "moment", 0.01)
        ask(queue, "someone", object(), lambda report: gate.wait())
    assert "Ahead of you: 1" in heavy.until("trace", lambda reply: "Ahead" in reply.notice).notice
    assert light.ask("trace").data["lanes"][0]["output"] == "4321"
    light.ask("paste_data", ["".join(f"a{n},b{n}\n" for n in range(40))])
    assert "b0" in text_of(light.until("train").nodes)
    gate.set()
    assert heavy.until("trace").data["lanes"][0]["decoder"] == "beam"


def test_a_heavy_scene_is_ranked_to_the_end(visitor):
    assert "Masked self-attention, layer" in text_of(visitor(**WIDE, ranking=True).until("ablation").nodes)


def test_a_flood_from_one_visitor_is_refused_and_another_is_served_in_between(visitor):
    site, answered = visitor().site, []

    async def flood():
        turns = Turns(site)

        async def send(who, number):
            scene = {"model": "reverse", "source": f"123{number}"}
            reply = await turns.answer({"name": "trace", "visitor": who * 16, "scene": scene})
            answered.append("busy" if "busy" in reply.error else who)

        await asyncio.gather(*(send("a", number) for number in range(MOST_FOR_ONE + 5)), send("b", 0))

    run_loop(flood())
    assert answered.count("busy") == 5 and answered.index("b") <= 5 + 2


def test_a_plan_is_refused_by_its_peak_before_its_first_step(visitor):
    page, rng = visitor(train={"task": "pairs"}), np.random.default_rng(0)
    rows = ("".join(rng.choice(list("abcdefgh"), 8 if number > 5 else 240)) for number in range(30_000))
    page.ask("paste_data", ["".join(f"{row},{row}\n" for row in rows)])
    page.train(batch_size=256, max_length=256, heads=16, feed_forward=4096, tokenizer="characters")
    assert "this server allows 800" in text_of(page.until("runs").nodes)


def test_hours_of_sound_are_refused_unheard_and_so_is_a_huge_text(tmp_path, refused, monkeypatch):
    clip = write_audio(tmp_path / "a.wav", np.resize(spoken(), 8000 * 20), 8000).read_bytes()
    files = {f"{n}.wav": clip for n in range(12)} | {
        "metadata.csv": "file_name,text\n" + "".join(f"{n}.wav,a\n" for n in range(12))
    }
    (tmp_path / "sound.zip").write_bytes(zipped(files))
    (tmp_path / "text.zip").write_bytes(zipped({"a.csv": "a,b\n" * 300_000}))
    monkeypatch.setattr("explorer.tasks.recordings.read_audio", pytest.fail)
    context = copy_context()
    context.run(BUDGET.set, Budget(megabytes=25, hours=0.03))
    context.run(refused, "recordings_long", explorer.train, "recordings", tmp_path / "sound.zip")
    context.run(refused, "file_large", explorer.train, "pairs", tmp_path / "text.zip")


def test_stop_ends_a_run_that_is_still_being_prepared(start_app, tmp_path, monkeypatch):
    """The user's file sleeps when the worker reads it."""
    code = "import sys, time, torch, explorer\nif 'worker' in sys.argv[0]: time.sleep(600)\n"
    (tmp_path / "mine.py").write_text(code + "@explorer.part\ndef join_heads(x): return x.transpose(1, 2).flatten(2)\n")
    monkeypatch.setattr(scheduler, "GRACE_SECONDS", 0)
    page = start_app(PRIVATE, code=[tmp_path / "mine.py"])
    run = page.train(steps=5)
    until(lambda: page.site.jobs.running)
    page.ask("stop_run", run)
    assert "Stopped before training began" in text_of(page.until("runs").nodes)


def test_with_spare_cores_two_runs_train_at_once_and_the_third_is_told_its_wait(start_app, monkeypatch):
    def hold(self, order):
        yield {
            "device": "CPU",
            "progress": {"step": 1, "steps": 9, "seconds": 280, "seconds_left": 1000, "tokens_per_second": 1},
        }
        until(lambda: (scheduler.Path(order["folder"]) / scheduler.STOP).exists())

    monkeypatch.setattr("explorer.ui.state.site.runs_at_once", lambda cores: 2)
    monkeypatch.setattr(WorkerProcess, "run", hold)
    page = start_app()
    page.site.jobs.seconds = 300
    runs = [page.train(**ENDLESS, seed=seed) for seed in range(3)]
    until(lambda: all("progress" in job.report for job in page.site.jobs.running) and len(page.site.jobs.running) == 2)
    said = text_of(page.ask("runs").nodes)
    assert "ahead of yours: 2; about 20 s" in said and said.count("time limit, in about 20 s") == 2
    for run in reversed(runs):
        page.ask("stop_run", run)


def test_a_gpu_that_cannot_run_is_named_and_passed_over(monkeypatch):
    def no_kernel(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available\nSearch for more.")

    for name, value in {
        "cuda.is_available": lambda: True,
        "cuda.get_device_name": lambda _: "GTX 1060",
        "ones": no_kernel,
    }.items():
        monkeypatch.setattr(f"torch.{name}", value)
    monkeypatch.setattr(devices, "works", devices.works.__wrapped__)
    with pytest.warns(UserWarning, match="GTX 1060.*no kernel image is available$"):
        assert devices.choose_device().type == "cpu"
