"""Each family against `transformers`, on small random models. `benchmarks/families.py` does so on published ones."""

import copy
import functools
import json
import shutil

import pytest
import torch
import transformers

import explorer
from explorer.cli import main
from explorer.inference.speedups import draft
from explorer.messages import Voice
from explorer.storage import memory
from explorer.views.captions import slot_caption
from tests.helpers import spoken, write_audio
from tests.storage.families import MAKERS, PAIRS, make
from tests.storage.test_pretrained import assert_same_numbers

pytestmark = pytest.mark.filterwarnings("ignore")
TEXT, CLIP = "Mi hermana perdió su libro.", spoken("31", 16_000)[:30_000]


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    @functools.cache
    def made(name):
        folder = tmp_path_factory.mktemp(name)
        return folder, *make(name, folder)

    return made


def assert_agrees(ours, model, tokenizer, text=TEXT):
    listens = bool(ours.checkpoint.engine.processor.audio)
    trace = ours.decode(CLIP if listens else text)
    source = trace.source.values.T[None] if listens else tokenizer(text, return_tensors="pt").input_ids
    assert listens or trace.source.values.tolist() == source[0].tolist()
    options = {"max_length": trace.passes + 1} if trace.cut_off and model.generation_config.max_length > 64 else {}
    expected = model.generate(source, return_dict_in_generate=True, **options).sequences[0].tolist()
    written = [slot.written for slot in trace.pick()[1]]
    assert written == expected[1:]
    theirs = tokenizer.decode(written, skip_special_tokens=True, clean_up_tokenization_spaces=False)
    assert trace.text.split() == theirs.split()
    read = torch.tensor([[slot.read for slot in trace.pick()[1]]])
    with torch.no_grad():
        assert_same_numbers(trace, model(source, decoder_input_ids=read, output_attentions=True))
    return trace


@pytest.mark.parametrize("name", MAKERS)
def test_from_a_folder_and_from_memory(saved, name):
    folder, model, tokenizer = saved(name)
    ours = explorer.load(folder)
    trace = assert_agrees(ours, model, tokenizer)
    assert len(trace.output.tokens) > 3
    assert_agrees(explorer.load(model, tokenizer=tokenizer), model, tokenizer)
    inputs = [CLIP, CLIP[:9000]] if "whisper" in name else [TEXT, "Hola."]
    assert ours.predict(inputs) == [ours.decode(given).text for given in inputs]
    assert ours.decode(inputs[0], "beam", width=1).text == ours.decode(inputs[0], "sample", top_k=1).text == trace.text


def test_forward_knows_each_familys_padding(saved):
    for folder, model, tokenizer in map(saved, ("bart", "marian")):
        batch, read = tokenizer([TEXT, "Hola."], padding=True, return_tensors="pt"), torch.tensor([[2, 0, 7]] * 2)
        ours = explorer.load(folder).checkpoint.engine.network(batch.input_ids, read)
        torch.testing.assert_close(ours, model(**batch, decoder_input_ids=read).logits, atol=1e-4, rtol=0)


def test_shards_of_16_bits(saved, tmp_path, refused):
    _, model, tokenizer = saved("bart")
    model = copy.deepcopy(model).to(torch.bfloat16)
    model.save_pretrained(tmp_path, max_shard_size="12KB")
    tokenizer.save_pretrained(tmp_path)
    shards = list(tmp_path.glob("model-*"))
    assert len(shards) > 2
    assert_agrees(explorer.load(tmp_path), model.float(), tokenizer)
    shards[0].unlink()
    assert "AutoModelForSeq2SeqLM.from_pretrained(" in refused("no_safetensors", explorer.load, tmp_path)


def test_tokenizers_from_their_older_files(saved, tmp_path, refused):
    for name, text in (("flan-t5", "Mi <extra_id_0> perdió su libro."), ("bart", "Mi\nhermana  perdió 今日")):
        folder, model, tokenizer = saved(name)
        older = shutil.copytree(folder, tmp_path / name)
        (older / "tokenizer.json").unlink()
        if name == "bart":
            assert "vocab.json" in refused("pretrained_file", explorer.load, older)
            tokenizer.backend_tokenizer.model.save(str(older))
        assert_agrees(explorer.load(older), model, tokenizer, text)


def test_marian_splits_each_side_its_own_way(saved):
    folder, model, tokenizer = saved("marian")
    ours = explorer.load(folder)
    assert assert_agrees(ours, model, tokenizer, f">>eng<< {TEXT}").source.tokens.labels[0] == ">>eng<<"
    taught = ours.decode(TEXT, "teacher-forced", reference=PAIRS[0][1])
    assert [slot.expected.token for slot in taught.pick()[1]] == tokenizer(text_target=PAIRS[0][1]).input_ids
    assert "“今”" in str(ours.decode("Mi 今").notes[0])


@pytest.mark.parametrize(
    "rule", "no_repeat_ngram_size repetition_penalty suppress_tokens begin_suppress_tokens bad_words_ids".split()
)
def test_a_generation_setting_is_followed_and_shown(saved, rule):
    folder, model, tokenizer = saved("t5")
    free = explorer.load(folder).decode(TEXT)
    tokens, model = free.output.tokens, copy.deepcopy(model)
    assert not any(slot.rule for slot in free.pick()[1])
    values = {"no_repeat_ngram_size": 2, "repetition_penalty": 1.7, "bad_words_ids": [tokens[1:3]]}
    model.generation_config.update(**{rule: values.get(rule, tokens[:1])})
    trace = assert_agrees(explorer.load(model, tokenizer=tokenizer), model, tokenizer)
    place = next(at for at, pair in enumerate(zip(tokens, trace.output.tokens, strict=False)) if pair[0] != pair[1])
    *before, slot = trace.pick()[1][: place + 1]
    assert (slot.mark, slot.rule) == ("ruled", rule) and not any(it.mark for it in before)
    assert slot.alternatives[0] == pytest.approx(free.pick()[1][place].alternatives[0])  # still the model's own
    assert rule in slot_caption(trace, trace.steps[place], slot, [], "", Voice("zh")) and rule in str(trace.notes[-1])


def test_lengths_and_the_users_own_token(saved):
    _, model, tokenizer = saved("bart")
    model = copy.deepcopy(model)
    model.final_logits_bias[0, 2] = 50  # it would always end at once
    ours = explorer.load(model, tokenizer=tokenizer)
    rules = [slot.rule for slot in assert_agrees(ours, model, tokenizer).pick()[1]]
    assert rules == ["forced_bos_token_id", *["min_length"] * 6, ""]
    assert [slot.mark for slot in ours.decode(TEXT, prefix="a").pick()[1][:3]] == ["ruled", "forced", "ruled"]
    assert {slot.written for slot in ours.decode(TEXT, "teacher-forced", reference="a").pick()[1][1:]} == {2}
    model.final_logits_bias[0, 2] = -50
    model.generation_config.update(max_new_tokens=5, encoder_repetition_penalty=1.0001)
    with pytest.warns(match="encoder_repetition_penalty"):
        trace = assert_agrees(explorer.load(model, tokenizer=tokenizer), model, tokenizer)
    assert trace.passes == 5 and trace.pick()[1][-1].rule == "max_length"


@pytest.mark.skipif(not draft.HAS_KERNEL, reason="needs an x86 processor")
def test_a_draft_changes_no_number_even_when_it_is_wrong(saved, monkeypatch):
    folder, model, tokenizer = saved("marian")
    plain = explorer.load(folder).decode(TEXT)
    monkeypatch.setattr(draft, "WORTHWHILE", 0)
    ours = explorer.load(folder)
    drafted = assert_agrees(ours, model, tokenizer)
    chances = [[slot.probability for slot in trace.pick()[1]] for trace in (plain, drafted)]
    assert chances[1] == pytest.approx(chances[0], rel=1e-4) and ours.checkpoint.engine.network in draft.COPIES
    model, token = copy.deepcopy(model), plain.output.tokens[-1]
    model.final_logits_bias[0, token] = ours.checkpoint.engine.network.embedding.output_bias.data[token] = -50
    assert assert_agrees(ours, model, tokenizer).text != plain.text  # the draft still writes that token


@pytest.mark.parametrize("name", ["flan-t5", "bart", "marian", "whisper-distilled-large"])
def test_fine_tuned_and_saved_back(saved, name, tmp_path):
    """The first step's loss is that of `transformers`, too."""
    folder, model, tokenizer = saved(name)
    task, data, test, source, target = "pairs", [PAIRS[0]], [PAIRS[1]], *PAIRS[0]
    if listens := "whisper" in name:
        for part, clip in (("train", CLIP), ("test", CLIP[:20_000])):
            (tmp_path / part).mkdir()
            write_audio(tmp_path / part / "a.wav", clip, 16_000)
            (tmp_path / part / "metadata.csv").write_text(f"file_name,text\na.wav,{target}\n")
        task, data, test = "recordings", tmp_path / "train", tmp_path / "test"
    settings = {"steps": 3, "batch_size": 2, "learning_rate": 0.01, "dropout": 0, "on_progress": lambda _: False}
    tuned = explorer.train(task, data, test=test, init=folder, out=tmp_path / "ours", **settings)
    if listens:
        before = explorer.load(folder).decode(CLIP)
        inputs = before.source.values.T[None]
        labels = [
            *before.output.tokens[:3],
            *tokenizer.encode(f" {target}", add_special_tokens=False),
            tokenizer.eos_token_id,
        ]
    else:
        inputs, labels = tokenizer(source, return_tensors="pt").input_ids, tokenizer(text_target=target).input_ids
    loss = model(inputs, labels=torch.tensor([labels])).loss
    losses = [point[1] for point in tuned.checkpoint.history.losses]
    assert losses[0] == pytest.approx(float(loss), rel=2e-3) and losses[-1] < losses[0]
    assert main(["save", str(tmp_path / "ours"), str(tmp_path / "theirs"), "--format", "transformers"]) == 0
    back, report = type(model).from_pretrained(
        tmp_path / "theirs", attn_implementation="eager", output_loading_info=True
    )
    assert not any(report.values()) and not back.generation_config.min_length
    for ours in (tuned, explorer.load(tmp_path / "theirs")):
        assert_agrees(ours, back, transformers.AutoTokenizer.from_pretrained(tmp_path / "theirs"))


def test_what_cannot_be_opened_or_saved_says_why(saved, load, refused, tmp_path):
    folder, model, tokenizer = saved("bart")
    ours = explorer.load(folder)
    longer = copy.deepcopy(tokenizer)
    longer.add_tokens(["<new>"])
    assert "<new>" in refused("no_token", explorer.load(model, tokenizer=longer).decode, "a <new>")
    refused("needs_tokenizer", explorer.load, model)
    refused("tokenizer_unused", explorer.load, folder, tokenizer=tokenizer)
    refused("model_kind", explorer.load, torch.nn.Linear(1, 1))
    refused("not_pretrained", load("copy").save, tmp_path / "a", format="transformers")
    refused("setting_choice", ours.save, tmp_path / "a", format="onnx")
    refused("init_fixed", explorer.train, "pairs", PAIRS, init=ours, nat=True)
    ours.save(tmp_path / "a", format="transformers")
    refused("out_has_model", ours.save, tmp_path / "a", format="transformers")
    (tmp_path / "a/notes.md").write_text("mine")
    ours.save(tmp_path / "a", overwrite=True, half=True, format="transformers")
    assert (tmp_path / "a/notes.md").exists() and explorer.load(tmp_path / "a").decode(TEXT).text
    config = json.loads((folder / "config.json").read_bytes())
    for change, key in (({"d_model": 1024}, "model_damaged"), ({"decoder_ffn_dim": 8}, "architecture")):
        (tmp_path / "a/config.json").write_text(json.dumps(config | change))
        refused(key, explorer.load, tmp_path / "a")


def test_from_the_hub_unless_it_is_too_large(saved, hub, refused, monkeypatch):
    folder, model, tokenizer = saved("marian")
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    huge = json.dumps(json.loads(files["config.json"]) | {"d_model": 4096, "encoder_layers": 32}).encode()
    hub["model", "x/small"] = {"private": False, "files": files}
    hub["model", "x/huge"] = {"private": False, "files": files | {"config.json": huge}}
    monkeypatch.setattr(memory, "free_bytes", lambda: 8 * 10**9)
    assert "8.0 GB is free" in refused("too_large", explorer.load, "x/huge")
    assert hub["model", "x/huge"]["fetched"] == {"config.json"}
    assert_agrees(explorer.load("x/small"), model, tokenizer)
    refused("too_large_to_train", explorer.train, "copy", width=4096, layers=8)
