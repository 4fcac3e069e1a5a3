import sys
import threading

import pytest
from gradio.context import LocalContext

import explorer
from explorer.data.budget import Budget
from explorer.ui.queue import worker, zero_gpu
from explorer.ui.queue.backends import WorkerProcess
from explorer.ui.store.scratch import Scratch
from tests.helpers import WORDS
from tests.ui.stand_in import spaces

SETTINGS = {"steps": 8, "batch_size": 4, "width": 16, "encoder_layers": 1, "decoder_layers": 1}
pytestmark = pytest.mark.usefixtures("every_step")


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Each stretch on the GPU takes one step, and the CPU's are taken in this process."""
    (data := tmp_path / "pairs.csv").write_text("".join(f"{word},{word}s\n" for word in WORDS))
    monkeypatch.setitem(sys.modules, "spaces", spaces)
    monkeypatch.setattr(spaces, "account", {"left": 120, "used_by_a_call": 35, "asked": []})
    monkeypatch.setattr(WorkerProcess, "run", lambda self, order: worker.train(order, print))
    for name, value in {"TRIAL_SECONDS": 0, "QUICK_SECONDS": 0, "SLICE_SECONDS": 0, "TICKET_SECONDS": 0.3}.items():
        monkeypatch.setattr(zero_gpu, name, value)

    def run(page_is_open=True):
        scratch, lender, reports = Scratch(), zero_gpu.ZeroGpu(), []
        order = {"task": "pairs", "data": [str(data)], "test": [], "code": {}, "parts": [], "teacher": None}
        order |= {"settings": SETTINGS, "folder": str(scratch.path), "device": "cpu", "seconds": 99, "budget": Budget()}

        def event(ticket):
            LocalContext.in_event_listener.set(True)
            lender.lend(ticket)

        for report in lender.run(order):
            reports.append(report)
            if report.get("ticket") and page_is_open:
                threading.Thread(target=event, args=(report["ticket"],)).start()
        assert [report["status"] for report in reports if "status" in report] == ["finished"]
        sliced, straight = (
            explorer.load(scratch.path / worker.RESULT, "cpu"),
            explorer.train("pairs", data, device="cpu", **SETTINGS),
        )
        assert sliced.checkpoint.engine.network.embedding.table.equal(
            straight.checkpoint.engine.network.embedding.table
        )
        return reports

    return run


def test_slices_use_the_quota_and_the_cpu_then_finishes_the_very_same_run(run):
    reports = run()
    assert len(spaces.account["asked"]) == 4 and spaces.account["left"] == 15  # the fourth was refused
    assert {"without_gpu": True} in reports


def test_with_no_page_to_ask_for_the_gpu_the_cpu_goes_on(run):
    assert {"without_gpu": True} in run(page_is_open=False) and not spaces.account["asked"]


def test_a_run_of_seconds_never_asks(run, monkeypatch):
    monkeypatch.setattr(zero_gpu, "QUICK_SECONDS", 1000)
    assert not any("ticket" in report or "without_gpu" in report for report in run())
