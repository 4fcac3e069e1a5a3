import hashlib
import re
from http.server import BaseHTTPRequestHandler

import pytest
from dateutil import parser

import explorer
from explorer.data.download import cache_folder
from explorer.options import DataOptions
from explorer.tasks import TASKS, speech, tatoeba
from explorer.tasks.base import DataRequest
from explorer.tasks.takes import BANK, synthetic_takes
from tests.helpers import WORDS, serving, spoken, write_audio, zipped


def answer_story(source):
    *moves, question = re.split(r"\. ", source)
    where = {words[1]: words[-1] for words in map(str.split, moves)}
    return {f"in the {where[question.split()[-1][:-1]]}"}


RIGHT = {
    "copy": lambda source: {source},
    "reverse": lambda source: {"".join(reversed(source))},
    "sort": lambda source: {"".join(digit * source.count(digit) for digit in "0123456789")},
    "two-answers": lambda source: {"".join(sorted(source)), "".join(sorted(source, reverse=True))},
    "add": lambda source: {str(sum(map(int, source.split("+"))))},
    "dates": lambda source: {parser.parse(source).strftime("%Y-%m-%d")},
    "qa": answer_story,
}


@pytest.mark.parametrize("name", RIGHT)
def test_toy_answers_are_right_and_held_out_ones_are_never_drawn(name):
    dataset = TASKS[name].load(DataRequest())
    held, drawn, tokenizer = dataset.held_out(), dataset.draw(0, 0, 20_000), dataset.learn_tokenizer()
    assert len(held) > 500 and not {e.source for e in held} & {e.source for e in drawn}
    for example in [*held[:300], *drawn[:300]]:
        assert {example.target, *example.also} == RIGHT[name](example.source)
        assert (
            not tokenizer.split(example.source).unknown
            and tokenizer.join(tokenizer.encode(example.target)) == example.target
        )


@pytest.mark.parametrize("name", RIGHT)
def test_bundled_toy_models_get_their_own_examples_right(load, name):
    for source in TASKS[name].examples:
        assert load(name).decode(source).text in RIGHT[name](source)


def test_the_voice_bank_is_small_and_holds_out_whole_voices():
    assert sum(path.stat().st_size for path in BANK.iterdir()) < 3_000_000
    for language in ("en", "cmn"):
        held, heard = (
            {take.voice for take in synthetic_takes(language) if take.held_out == side} for side in (True, False)
        )
        assert len(held) >= 3 and len(heard) >= 20 and not held & heard


def test_free_spoken_digit_layout_holds_out_takes_0_to_4(tmp_path):
    for take in range(7):
        for digit in "12":
            write_audio(tmp_path / f"{digit}_a_{take}.wav", spoken(digit), 8000)
    dataset = TASKS["speech-translate"].load(DataRequest([tmp_path]))
    assert [take.held_out for take in dataset.real[tmp_path.name]] == ([True] * 5 + [False] * 2) * 2
    assert {character for example in dataset.held_out() for character in example.target} == set("一二")


@pytest.mark.filterwarnings("ignore:Rows skipped")
def test_pairs_are_held_out_by_source_text_and_long_ones_are_reported(tmp_path):
    rows = [f"{word},{word}{ending}" for word in WORDS for ending in "sx"] + [f"{'a' * 200},b"]
    (tmp_path / "pairs.csv").write_text("\n".join(rows))
    dataset = TASKS["pairs"].load(DataRequest([tmp_path / "pairs.csv"]))
    assert not {e.source for e in dataset.held_out()} & {e.source for e in dataset.draw(0, 0, 500)}
    assert all(example.also == (example.source + "x",) for example in dataset.held_out() if len(example.source) < 9)
    with pytest.warns(UserWarning, match="line 97: longer than 127"):
        model = explorer.train("pairs", tmp_path / "pairs.csv", steps=2, tokenizer="characters", device="cpu")
    assert list(model.scores[0].metrics) == ["exact", "chrf", "bleu"]
    assert model.evaluate(tmp_path / "pairs.csv", ["greedy"])[0].count == model.scores[0].count == 4
    (tmp_path / "edited.csv").write_text("\n".join([*reversed(rows), "new,row"]))
    assert model.evaluate(tmp_path / "edited.csv", ["greedy"])[0].count == 5  # a tenth of 50
    (tmp_path / "other.csv").write_text("\n".join(f"a{row}" for row in rows[:20]))
    assert model.evaluate(tmp_path / "other.csv", ["greedy"])[0].count == 10


def test_recordings_from_a_zip_skip_bad_rows_and_never_leave_it(tmp_path, refused):
    outside = write_audio(tmp_path / "outside.wav", spoken(), 8000)
    files = {
        f"set/{digit}.wav": write_audio(tmp_path / "a.wav", spoken(digit), 8000).read_bytes() for digit in "123456"
    }
    rows = [f"digit {d};{d}.WAV" for d in "123456"] + [
        "x;missing.wav",
        f"x;{outside}",
        "x;../../outside.wav",
        "x;bad.wav",
    ]
    metadata = "Transcription;File_Name\n" + "\n".join(rows)
    (tmp_path / "set.zip").write_bytes(zipped(files | {"set/bad.wav": "text", "set/metadata.csv": metadata}))
    dataset = TASKS["recordings"].load(DataRequest([tmp_path / "set.zip"]))
    assert (len(dataset.training), len(dataset.testing), [row.line for row in dataset.skipped]) == (
        5,
        1,
        [8, 9, 10, 11],
    )
    with pytest.warns(UserWarning, match="Rows skipped: 4"):
        model = explorer.train("recordings", tmp_path / "set.zip", steps=2, batch_size=2, device="cpu")
    assert model.decode(outside, "nat-length").attention("cross").ndim == 4
    (tmp_path / "bare.zip").write_bytes(zipped(files))
    refused("no_metadata", TASKS["recordings"].load, DataRequest([tmp_path / "bare.zip"]))
    refused("zip_broken", TASKS["recordings"].load, DataRequest([outside]))


def file_server(files, asked):
    class Files(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            asked.append((self.path, self.headers["User-Agent"]))
            content, sent = files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:sent])

    return serving(Files)


def test_the_corpus_is_downloaded_once_and_a_broken_download_leaves_nothing(monkeypatch, refused):
    english = [f"Sentence {n}." for n in range(300)]
    archives = {
        f"/{pair}": zipped(
            {
                f"Tatoeba.{pair}.{side}": "".join(f"{e}\n" if side == "en" else f"{name} {e}\n" for e in english)
                for side in pair.split("-")
            }
        )
        for name, pair in {"spa": "en-es", "por": "en-pt", "cmn": "cmn-en"}.items()
    }
    files, asked, progress = {path: (content, 100) for path, content in archives.items()}, [], []
    load, request = TASKS["translate"].load, DataRequest(on_download=lambda *seen: progress.append(seen))
    with file_server(files, asked) as address:
        monkeypatch.setattr(tatoeba, "SOURCE", address + "/{pair}")
        refused("download", load, request)
        assert list(cache_folder().iterdir()) == []
        files.update({path: (content, None) for path, content in archives.items()})
        dataset = load(request)
    expected = {e for e in english if int(hashlib.sha256(e.encode()).hexdigest(), 16) % 100 < 2}
    assert {example.target for example in load(request).held_out()} == expected != set()  # with the server gone
    assert dataset.training[0][:2] == ("spa Sentence 0.", "Sentence 0.")
    assert len(asked) == 4 and asked[0][1].startswith("seq2seq-explorer") and progress[-1][1] == progress[-1][2] > 0
    (cache_folder() / "por-opus.zip").unlink()
    message = refused("download", load, request)
    assert f"{address}/en-pt" in message and str(cache_folder() / "por-opus.zip") in message
    (cache_folder() / "por-eng.zip").write_bytes(
        zipped({"por.txt": "".join(f"{e}\tuma {e}\tcredit\n" for e in english)})
    )
    assert ("uma Sentence 0.", "Sentence 0.") in {pair[:2] for pair in load(request).training}


def test_real_voices_are_downloaded_only_when_asked_for(monkeypatch, tmp_path):
    clip, asked = write_audio(tmp_path / "a.wav", spoken("7"), 8000).read_bytes(), []
    with file_server(
        {"/digits.zip": (zipped({f"top/recordings/7_a_{take}.wav": clip for take in range(8)}), None)}, asked
    ) as address:
        monkeypatch.setattr(speech, "FREE_SPOKEN_DIGITS", f"{address}/digits.zip")
        assert not TASKS["speech"].load(DataRequest()).real and not asked
        assert len(TASKS["speech"].load(DataRequest(options=DataOptions(real_voices=True))).real["fsdd"]) == 8
