"""Recordings in the layouts that they come in."""

import unicodedata
import zipfile

import pytest

import explorer
from explorer.tasks import TASKS
from explorer.training.plan import make_plan
from tests.helpers import spoken, write_audio

WORDS = "zero one two three four five six seven".split()


@pytest.fixture
def folder(tmp_path):
    """Writes files. A number stands for a recording of that digit."""

    def write(files, name="set"):
        for file, content in files.items():
            (path := tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, int):
                write_audio(tmp_path / "a.wav", spoken(str(content)), 8000).rename(path)
            else:
                path.write_text(content, "utf-8")
        return tmp_path / name

    return write


def loaded(data, task="recordings", test=None, **settings):
    return TASKS[task].load(make_plan(task, data, test=test, **settings).request())


def said(dataset):
    """What each file says."""
    return {r.name.rpartition("/")[2]: r.text for r in (*dataset.training, *dataset.testing)}


def audio_folder(digits, header="file_name,transcription", row="{n}.wav,{word}"):
    lines = [header, *(row.format(n=n, word=WORDS[n]) for n in digits)]
    return {f"{n}.wav": n for n in digits} | {"metadata.csv": "\n".join(lines)}


RIGHT = {f"{n}.wav": WORDS[n] for n in range(6)}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("file_name,speaker,text", "{n}.wav,ana,{word}"),
        ("file_name,duration,sentence", "{n}.wav,1.5,{word}"),
        ("Text;Speaker ID;Audio", "{word};7;./{n}.WAV"),
        ("id,path,translation,transcript", "{n},C:\\Users\\me\\set\\{n}.wav,x,{word}"),
        ("", "{n}.wav\t{word}"),
        ("", "{n}|{word}"),
        ("file_name|text|translated text", "{n}.wav|{word}|{word} x"),
    ],
)
def test_the_transcript_is_found_among_the_columns(folder, header, row):
    assert said(loaded(folder(audio_folder(range(6), header, row)))) == RIGHT


@pytest.mark.parametrize(("header", "row"), [("file_name,who,what", "{n}.wav,ana,{word}"), ("", "{n}|ana|{word}")])
def test_where_it_is_not_clear_the_user_is_asked(folder, refused, header, row):
    path = folder(audio_folder(range(6), header, row))
    refused("which_transcript", loaded, path)
    assert said(loaded(path, target_column="3")) == RIGHT


def test_common_voice(folder):
    def table(digits):
        rows = (f'c{n}\t{n}.wav\ts{n}\t"{WORDS[n]}\t2\n' for n in digits)
        return "client_id\tpath\tsentence_id\tsentence\tup_votes\n" + "".join(rows)

    tables = {"validated": range(6), "train": [0], "dev": [], "test": [4, 5], "invalidated": [6], "other": [7]}
    files = {f"es/clips/{n}.wav": n for n in range(8)} | {f"es/{name}.tsv": table(x) for name, x in tables.items()}
    path = folder(files | {"es/clip_durations.tsv": "clip\tduration[ms]\n0.wav\t9\n"})
    assert said(dataset := loaded(path)) == {name: f'"{word}' for name, word in RIGHT.items()}
    assert [recording.text for recording in dataset.testing] == ['"four', '"five'] and not dataset.skipped
    assert len(said(loaded(path / "es/validated.tsv"))) == 6


def test_ljspeech(folder):
    rows = "".join(f'LJ001-{n}|"Say, {n}|"Say, {WORDS[n]}\n' for n in range(6))
    dataset = loaded(folder({f"wavs/LJ001-{n}.wav": n for n in range(6)} | {"metadata.csv": rows, "README": "x"}))
    assert said(dataset) == {f"LJ001-{n}.wav": f'"Say, {WORDS[n]}' for n in range(6)}


def test_librispeech(folder):
    files = {"SPEAKERS.TXT": "x"}
    for part, digits in {"dev-clean/1/2": range(4), "test-clean/3/4": [4], "test-clean/3/5": [5]}.items():
        files |= {f"{part}/1-2-{n}.wav": n for n in digits}
        files[f"{part}/1-2.trans.txt"] = "".join(f"1-2-{n} SAY {WORDS[n].upper()}\n" for n in digits)
    dataset = loaded(folder(files))
    assert len(dataset.training) == 4 and [recording.text for recording in dataset.testing] == ["SAY FOUR", "SAY FIVE"]


def test_a_text_file_beside_each_recording(folder):
    assert said(loaded(folder({f"{n}.wav": n for n in range(6)} | {f"{n}.txt": WORDS[n] for n in range(6)}))) == RIGHT


def test_a_missing_file_is_not_replaced_by_its_namesake(folder):
    files = audio_folder(range(6)) | {"a/7.wav": 7}
    files["metadata.csv"] += "\nb/7.wav,six\nb/0.wav,six"
    assert [row.text for row in loaded(folder(files)).skipped] == ["b/7.wav", "b/0.wav"]


@pytest.mark.parametrize(
    ("stem", "stored"),
    [
        ("canción ", lambda name: unicodedata.normalize("NFD", name).encode()),
        ("录音", lambda name: name.encode("gbk")),
        ("表", lambda name: name.replace("/", "\\").encode("cp932")),
        ("canción ", lambda name: name.encode("cp850")),
        ("clip", lambda name: name.replace("/", "\\").encode()),
    ],
)
def test_zips_as_finder_and_explorer_write_them(folder, tmp_path, monkeypatch, stem, stored):
    clips = folder({f"{n}.wav": n for n in range(6)})
    monkeypatch.setattr(zipfile.ZipInfo, "_encodeFilenameFlags", lambda info: (stored(info.filename), 0))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(f"{stem}x/", "")
        archive.writestr(f"{stem}x/metadata.csv", "".join(f"{stem}{n}.wav,{WORDS[n]}\n" for n in range(6)))
        for n in range(6):
            archive.write(clips / f"{n}.wav", f"{stem}x/{stem}{n}.wav")
    assert sorted(said(loaded(tmp_path / "a.zip")).values()) == sorted(WORDS[:6])


def test_a_test_folder_is_held_out_however_it_is_given(folder):
    training, test = folder(audio_folder(range(6)), "x/train"), folder(audio_folder([6, 7]), "x/test")
    for data, given in ([training, test], None), (training.parent, None), (training, test):
        assert {recording.text for recording in loaded(data, test=given).testing} == {"six", "seven"}
        takes = [take for takes in loaded(data, "speech", given).real.values() for take in takes]
        assert {take.digits for take in takes if take.held_out} == set("67") and len(takes) == 8


@pytest.mark.parametrize("task", ["recordings", "speech"])
def test_a_recording_that_was_trained_on_is_recognised_under_another_name(folder, refused, task):
    training, test = folder(audio_folder(range(6)), "a"), folder(audio_folder([6]), "b")
    model = explorer.train(task, training, test=test, steps=1, batch_size=2, preset="tiny", device="cpu")
    write_audio(folder({"y.wav": 7}, "c") / "x.wav", 0.4 * spoken("3"), 8000)
    again = folder({"y.wav": 7, "metadata.csv": "x.wav,three\ny.wav,seven"}, "c")
    assert min(score.count for score in model.evaluate(again, ["greedy"], limit=700)) == 1
    refused("all_trained_on", model.evaluate, training)
