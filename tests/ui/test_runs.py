import shutil
from pathlib import Path

import psutil

import explorer
from explorer.ui.queue import worker
from explorer.ui.state.limits import PRIVATE
from tests.helpers import spoken, text_of, walk, write_audio, zipped

QUICK = {"steps": 6, "width": 16, "heads": 2}
ENDLESS = {"steps": 20_000, "width": 16, "heads": 2}


def shown(page, words):
    return text_of(page.until("runs", lambda reply: words in text_of(reply.nodes)).nodes)


def test_a_run_becomes_the_current_model_and_can_be_downloaded_and_loaded_again(visitor, tmp_path):
    page = visitor()
    run = page.train(**QUICK)
    assert "Finished: 6 steps" in text_of(page.until("runs").nodes) and page.scene["model"] == run
    before, path = page.ask("trace").data["lanes"], shutil.copy(page.ask("download_model", run).download, tmp_path)
    assert explorer.load(path).checkpoint.training.step == 6
    other = visitor("b")
    other.upload("add_model", "again.zip", Path(path).read_bytes())
    assert other.ask("trace").data["lanes"] == before and "Step 6 of 6" in text_of(other.ask("snapshots").nodes)


def test_the_same_request_shares_a_run_and_one_stop_does_not_end_it(visitor):
    first, second, third = (visitor(secret) for secret in "abc")
    runs = [page.train(**ENDLESS) for page in (first, second)]
    assert "so you share it" in shown(second, "Step ")
    third.train(**QUICK)
    assert "Runs ahead of yours: 1; about" in text_of(third.ask("runs").nodes)
    first.ask("stop_run", runs[0])
    assert (
        "Stopped at step" in text_of(first.until("runs").nodes)
        and first.scene["model"] == runs[0]
        and first.ask("trace").data
    )
    assert second.ask("runs").again

    reloaded = visitor("b")
    reloaded.ask("check_scene")
    assert reloaded.scene["train"]["watch"] == [runs[1]]
    reloaded.ask("stop_run", runs[1])
    assert "Stopped" in text_of(reloaded.until("runs").nodes) and "Finished" in text_of(third.until("runs").nodes)


def test_a_second_run_waits_for_everyones_first(visitor):
    greedy, others = visitor("a"), [visitor(secret) for secret in "bc"]
    started = [(greedy, greedy.train(**ENDLESS, seed=1))]
    shown(greedy, "Step ")
    started += [(page, page.train(**ENDLESS, seed=seed)) for seed, page in enumerate([greedy, *others], start=2)]
    assert [text_of(page.ask("runs").nodes).split("yours: ")[-1][0] for page in (*others, greedy)] == ["1", "2", "3"]
    greedy.set({"train.settings": ENDLESS})
    assert "at a time" in greedy.ask("start_run").error
    for page, run in reversed(started):
        page.ask("stop_run", run)
    greedy.set({"train.watch": [started[0][1]]})
    assert "Stopped" in text_of(greedy.until("runs").nodes) and others[0].ask("runs").nodes == []


def test_a_killed_worker_gives_a_message_and_the_app_goes_on(visitor):
    page = visitor()
    page.train(**ENDLESS, seed=9)
    shown(page, "Step ")
    page.site.jobs.trainer.process.kill()
    assert "ended unexpectedly" in text_of(page.until("runs").nodes)
    page.train(**QUICK)
    assert "Finished" in text_of(page.until("runs").nodes)


def test_a_run_that_diverges_or_runs_out_of_time_keeps_a_model(visitor, monkeypatch):
    page = visitor()
    page.train(learning_rate=10)
    assert "diverged" in text_of(page.until("runs").nodes) and page.ask("trace").data
    monkeypatch.setattr(page.site.jobs, "seconds", 0)
    run = page.train(**ENDLESS)
    assert "Stopped at step" in text_of(page.until("runs").nodes) and page.scene["model"] == run


def test_running_out_of_memory_is_reported():
    import torch

    def reports():
        yield {"size": len(torch.empty(2**60, dtype=torch.uint8))}

    assert next(worker.guarded(reports()))["error"]["key"] == "error.out_of_memory"


def test_the_worker_ends_when_the_app_is_killed(python):
    script = (
        "import os; from explorer.ui.queue.backends import WorkerProcess as W; "
        "print(W().warm_up().pid, flush=True); os.kill(os.getpid(), 9)"
    )
    pid = int(python("-c", script).stdout)  # returns only when the worker, too, has closed its standard error
    assert (
        not psutil.pid_exists(pid)
        or not psutil.wait_procs([psutil.Process(pid)], timeout=10)[1]
        or psutil.Process(pid).status() == "zombie"
    )


def test_an_earlier_run_keeps_its_stop_button(visitor):
    page = visitor()
    first, _ = page.train(**ENDLESS, seed=11), page.train(**QUICK)
    assert first in [node[1].get("args") for node in walk(page.ask("runs").nodes)]
    page.ask("stop_run", first)
    assert "Finished" in text_of(page.until("runs").nodes)


def test_every_run_keeps_its_card_and_a_name_that_tells_it_apart(visitor):
    page, same = visitor(), QUICK | {"batch_size": 8, "feed_forward": 16}
    for rate in (0.005, 0.05):
        run = page.train(**same, learning_rate=rate)
    assert (
        text_of(page.until("runs").nodes).count("Held out:")
        == text_of(page.ask("models").nodes).count("Held out:")
        == 2
    )
    assert "1. Reverse digits (width=16" in (names := text_of(page.ask("bar").nodes)) and "learning_rate=0.005" in names
    assert "2. Reverse digits (learning_rate=0.05, " in names
    page.set({"train.renaming": run})
    page.ask("rename_model", ["fast/../one <b>"])
    assert "2. fast/../one <b>" in text_of(page.ask("bar").nodes)
    assert Path(page.ask("download_model", run).download).name == "2-fast-one-b.zip"


def test_a_run_that_ends_while_the_user_is_elsewhere_does_not_take_over(visitor):
    page = visitor(model="copy")
    page.train(**QUICK)
    page.set({"tab": "decode"})
    assert "is ready" in page.until("runs").notice and page.scene["model"] == "copy"


def test_a_run_on_recordings_offers_the_users_own_clips(visitor, tmp_path):
    files = {f"{n}.wav": write_audio(tmp_path / "a.wav", spoken(str(n)), 8000).read_bytes() for n in range(6)}
    page = visitor(train={"task": "recordings"})
    page.upload(
        "add_data", "set.zip", zipped(files | {"metadata.csv": "".join(f"{n}.wav,say {n}\n" for n in range(6))})
    )
    page.train(**QUICK, batch_size=2)
    page.until("runs")
    assert page.ask("trace").data["sound"] and "Try: say " in text_of(page.ask("bar").nodes)


def test_pressing_train_twice_starts_one_run(visitor):
    page = visitor()
    run = page.train(**ENDLESS, seed=21)
    assert page.train(**ENDLESS, seed=21) == run
    assert "share it" not in shown(page, "Step ")
    page.ask("delete_model", run)
    assert page.ask("runs").nodes == []


def test_an_experiment_that_was_stopped_has_no_verdict(visitor):
    page = visitor()
    page.ask("start_experiment", "heads")
    for run in page.scene["train"]["watch"]:
        shown(page, "of 900; about")
        page.ask("stop_run", run)
        page.until("models", lambda reply, run=run: run in str(reply.nodes))
    assert "no verdict" in (text := text_of(page.until("runs").nodes)) and "at the end" not in text


def test_a_folder_loaded_again_gives_its_new_model(visitor, load, tmp_path, monkeypatch):
    page = visitor()
    monkeypatch.setattr(page.site, "limits", PRIVATE)
    for name, text in [("reverse", "2951413"), ("copy", "3141592")]:
        load(name).save(tmp_path / "mine", overwrite=True)
        page.ask("load_named", [str(tmp_path / "mine")])
        assert text in text_of(page.ask("trace").data["lanes"][0]["footer"])
