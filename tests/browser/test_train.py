from functools import partial

import numpy as np
from playwright.sync_api import expect

from benchmarks.serving import served
from explorer.data.audio import read_audio
from tests.browser.conftest import choose, drawn, lane, settle, tab
from tests.browser.test_decode import save
from tests.helpers import WORDS, spoken, write_audio, zipped


def test_a_model_from_two_parallel_files_outlives_a_kill_and_its_next_run_goes_on(visit, public_data, tmp_path):
    rows = [row.split("\t") for row in (public_data / "tatoeba/spa.train.txt").read_text("utf-8").splitlines()[::60]]
    for side, name in enumerate(["a.en", "a.es"]):
        (tmp_path / name).write_text("".join(row[side] + "\n" for row in rows), "utf-8")
    app = partial(served, "app.py", OMP_NUM_THREADS="1", SEQ2SEQ_EXPLORER_HOME=str(tmp_path / "home"))
    with app() as (address, process):
        page = visit(address)
        tab(page, "Train")
        page.get_by_label("Task").select_option("pairs")
        page.get_by_label("Upload files").set_input_files([tmp_path / "a.es", tmp_path / "a.en"])
        expect(page.locator("#data td").nth(1)).to_have_text(rows[0][0])
        page.get_by_text("Settings", exact=True).click()
        train(page, 30)
        expect(page.locator(".run")).to_contain_text("Finished", timeout=60_000)
        tab(page, "Decode")
        expect(page.locator("#model option:checked")).to_contain_text("1. Your own text pairs")
        settle(page)
        before = lane(page, 0).locator(".output").inner_text(), drawn(page, "cross")
        tab(page, "Train")
        train(page, 9000)
        while len(list(tmp_path.glob("home/models/*/model/config.json"))) < 2:
            page.wait_for_timeout(200)
        page.wait_for_timeout(500)
        process.kill()
    with app() as (address, _):
        page = visit(address)
        choose(page, page.locator('#model optgroup[label="Yours"] option').first.get_attribute("value"))
        assert (lane(page, 0).locator(".output").inner_text(), drawn(page, "cross")) == before
        tab(page, "Train")
        expect(page.locator(".run")).to_contain_text("Interrupted. The model was last saved at step")
        page.locator(".run").get_by_role("button", name="Go on training").click()
        expect(page.locator(".run")).to_contain_text("of 9,000; about")
    (record,) = (path for path in tmp_path.glob("home/models/*/*.json") if "9000" in path.read_text())
    assert "worker_died" not in record.read_text(), "closing the app is no failure of the run"


def train(page, steps):
    page.get_by_label("steps", exact=True).fill(str(steps))
    page.locator("#start").click()


def test_recordings_are_previewed_played_and_their_transcript_is_asked_for(visit, tmp_path):
    files = {f"{n}.wav": write_audio(tmp_path / "a.wav", spoken(str(n)), 8000).read_bytes() for n in range(6)}
    files["metadata.csv"] = "file_name,who,what\n" + "".join(f"{n}.wav,ana,digit {n}\n" for n in range(6))
    (tmp_path / "set.zip").write_bytes(zipped(files))
    page = visit()
    tab(page, "Train")
    page.get_by_label("Task").select_option("recordings")
    page.get_by_label("Upload files").set_input_files(tmp_path / "set.zip")
    expect(page.locator("#data .error")).to_contain_text("Which column")
    page.locator("#data").get_by_role("combobox", name="Transcript").select_option(label="what")
    expect(page.locator("#data td").nth(1)).to_have_text("digit 0")
    page.evaluate("() => { HTMLMediaElement.prototype.play = function () { window.played = this; } }")
    page.get_by_role("button", name="Play 1.wav").click()
    page.wait_for_function("window.played?.duration > 0.3")


def test_train_stop_reload_download_and_load_again(visit, tmp_path):
    page = visit()
    tab(page, "Train")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("steps", exact=True).fill("50000")
    page.locator("#start").click()
    expect(page.locator(".run")).to_contain_text("tokens per second")
    expect(page.locator(".run")).to_contain_text("of 50,000; about")
    expect(page.locator("#runs-panel .js-plotly-plot")).to_have_count(2)
    expect(page.locator("#runs-panel .heatmap canvas").first).to_be_visible()
    expect(page.locator("#samples tbody tr")).to_have_count(5)
    page.reload()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#model option:checked")).to_have_text("1. Reverse digits (steps=50000)")
    curves = page.locator("#runs-panel figure").first
    assert save(page, curves, "CSV").decode("utf-8-sig").startswith('"series"') and b"<svg" in save(page, curves, "SVG")
    with page.expect_download() as download:
        page.locator(".run").get_by_role("button", name="Download").click()
    download.value.save_as(tmp_path / "mine.zip")
    tab(page, "Decode")
    output = lane(page, 0).locator(".output").inner_text()

    other = visit()
    tab(other, "Train")
    other.set_input_files("#models-panel input[type=file]", tmp_path / "mine.zip")
    expect(other.locator("#model option:checked")).to_have_text("2. mine.zip")
    tab(other, "Decode")
    expect(lane(other, 0).locator(".output")).to_have_text(output)


def test_pasted_pairs_are_previewed_swapped_and_trained_on(visit):
    page = visit()
    tab(page, "Train")
    page.get_by_label("Task").select_option("pairs")
    page.locator(".paste textarea").fill("source;target\n" + "".join(f"{word};{word}s\n" for word in WORDS) + "alone\n")
    page.get_by_role("button", name="Use pasted text").click()
    expect(page.locator("#skipped")).to_contain_text("too few columns")
    page.locator("#swap").click()
    expect(page.locator("#data td").first).to_have_text("bans")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("steps", exact=True).fill("10")
    page.locator("#start").click()
    expect(page.locator(".run")).to_contain_text("chrF")
    assert page.locator("#samples td").first.inner_text() == page.locator("#samples td").nth(1).inner_text() + "s"


def test_the_slider_replays_learning_from_random_weights(visit):
    page = visit()
    choose(page, "reverse", "8675309")
    tab(page, "Train")
    expect(page.locator(".snapshot-output").first).to_contain_text("9035768")
    page.locator("#snapshot-slider").fill("0")
    expect(page.locator("#snapshots-panel")).to_contain_text("random weights")
    expect(page.locator(".snapshot-output").first).not_to_contain_text("9035768")
    page.get_by_role("button", name="Step through this moment").click()
    expect(page.locator(".notes")).to_contain_text("training step 0")


def test_an_experiment_trains_a_pair_and_says_what_it_measured(visit):
    page = visit()
    tab(page, "Train")
    page.get_by_role("button", name="No positions").click()
    expect(page.locator("#verdict b")).to_have_count(2, timeout=120_000)
    expect(page.locator("#verdict")).to_contain_text("held-out examples right")
    expect(page.get_by_label("overlay curves")).to_have_count(2)
    for box in page.get_by_label("overlay curves").all():
        box.check()
    expect(page.locator("#models-panel .legendtext")).to_have_text(["1. With positions", "2. No positions"] * 2)


def test_cross_attention_moves_along_a_real_recording_in_both_lanes(visit, public_data, tmp_path):
    takes = [read_audio(public_data / f"fsdd/recordings/{digit}_jackson_0.wav", "", 8000, 30) for digit in "4071"]
    page = visit()
    choose(page, "speech")
    page.set_input_files("#sound input", write_audio(tmp_path / "real.wav", np.concatenate(takes), 8000))
    for index in (0, 1):
        expect(lane(page, index).locator(".output")).to_have_text("four zero seven one")
        page.locator(".attention-bar select").select_option(str(index))
        page.keyboard.press("Home")
        peaks = []
        for _ in takes:
            cross = drawn(page, "cross")
            peaks.append(np.reshape(cross["values"], (len(cross["rows"]), -1))[cross["focus"]].argmax())
            page.keyboard.press("ArrowRight")
        assert peaks == sorted(set(peaks))
