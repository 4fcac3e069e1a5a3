"""Pretrained families beside `transformers`: whether they agree, and how long decoding with attention takes."""

import io
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
import torch
import transformers

import explorer
from benchmarks.timing import HEADER, Rows, race, row
from explorer.model.modes import Mode
from explorer.storage.pretrained.bart import ARTICLE
from explorer.tasks.speech import spoken_example

KINDS = ("encoder", "decoder", "cross")
SENTENCE = "If it rains tomorrow, my sister and I will go to the museum, and then we will buy bread for the children."
INPUTS = {
    "google-t5/t5-small": f"translate English to German: {SENTENCE}",
    "google/flan-t5-small": f"summarize: {ARTICLE}",
    "facebook/bart-base": SENTENCE.replace("the museum", "<mask>"),
    "facebook/bart-large-cnn": ARTICLE,
}
GREEDY = {"num_beams": 1, "do_sample": False, "output_attentions": True, "return_dict_in_generate": True}
Case = tuple[str, Any, Any, Any]  # a name, the `transformers` model, its tokenizer, and an input


def random_marian() -> Case:
    """The shape of OPUS-MT. Random weights never end, so its settings make it write 25 tokens."""
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([SENTENCE, ARTICLE]),
        model_writer=(proto := io.BytesIO()),
        model_type="word",
        hard_vocab_limit=False,
        minloglevel=2,
    )
    pieces = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
    names = ["</s>", "<unk>", *map(pieces.id_to_piece, range(3, len(pieces)))]
    names += [*(f"▁{number}" for number in range(65_000 - len(names))), "<pad>"]
    folder = Path(tempfile.mkdtemp())
    (folder / "source.spm").write_bytes(proto.getvalue())
    (folder / "vocab.json").write_text(json.dumps({name: token for token, name in enumerate(names)}))
    tokenizer = transformers.MarianTokenizer(
        *(str(folder / name) for name in ("source.spm", "source.spm", "vocab.json"))
    )
    stacks = {"layers": 6, "attention_heads": 8, "ffn_dim": 2048}
    config = transformers.MarianConfig(
        vocab_size=65_001,
        d_model=512,
        activation_function="swish",
        scale_embedding=True,
        pad_token_id=65_000,
        decoder_start_token_id=65_000,
        attn_implementation="eager",
        **{f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in stacks.items()},
    )
    torch.manual_seed(0)
    model = transformers.MarianMTModel(config)
    model.generation_config.update(max_length=26, bad_words_ids=[[65_000]])
    return "Marian, random weights", model, tokenizer, SENTENCE


def cases() -> Iterator[Case]:
    transformers.logging.set_verbosity_error()
    for name, text in INPUTS.items():
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, attn_implementation="eager")
        yield name, model, transformers.AutoTokenizer.from_pretrained(name), text
    yield random_marian()
    name = "openai/whisper-tiny.en"
    clip = np.resize(np.concatenate([spoken_example(f"en:{digits}", 16_000) for digits in ("314", "90567")]), 80_000)
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(name, attn_implementation="eager")
    yield name, model, transformers.AutoProcessor.from_pretrained(name), clip


def contenders(ours: explorer.Model, peer: Any, tokenizer: Any, given: Any) -> list[Callable[[], Any]]:
    """Both start from the text or the samples. For sound, ours leaves out the encoder's rows of padding."""

    def with_ours() -> Any:
        trace = ours.decode(given)
        rows, layers = slice(trace.source.filled), range(len(trace.replay.network.encoder))
        encoder = [trace.replay.encoder_weights(layer, rows=rows) for layer in layers]
        return trace, encoder, trace.attention("decoder"), trace.attention("cross")

    def with_theirs() -> Any:
        if not isinstance(given, str):
            return peer.generate(tokenizer(given, sampling_rate=16_000, return_tensors="pt").input_features, **GREEDY)
        limit = {} if peer.generation_config.max_length else {"max_length": 200}
        return peer.generate(**tokenizer(given, return_tensors="pt"), **GREEDY, **limit)

    return [with_ours, with_theirs]


@torch.inference_mode()
def differences(trace: explorer.Trace, peer: Any) -> tuple[float, float]:
    """The largest of the logits, as a share of the largest logit, and the largest of the attention weights."""
    read, source = tuple(slot.read for slot in trace.pick()[1]), trace.source.values
    theirs = peer(
        (source.T if trace.source.clip else source)[None],
        decoder_input_ids=torch.tensor([read]),
        output_attentions=True,
    )
    logits = trace.replay.network.embedding.logits(
        trace.replay.decoder(read, Mode.AR, "decoder.output")["decoder.output"]
    )
    weights = (torch.cat(getattr(theirs, f"{kind}_attentions")).numpy() - trace.attention(kind) for kind in KINDS)
    return float((logits - theirs.logits).abs().max() / theirs.logits.abs().max()), max(abs(x).max() for x in weights)


def run() -> Rows:
    rows = [[*HEADER, "Logits", "Attention", "Same text"]]
    for name, peer, tokenizer, given in cases():
        ours = explorer.load(name, "cpu") if "/" in name else explorer.load(peer, "cpu", tokenizer=tokenizer)
        works = contenders(ours, peer.eval(), tokenizer, given)
        (trace, *_), theirs = (work() for work in works)
        same = trace.text == tokenizer.decode(theirs["sequences"][0], skip_special_tokens=True).strip()
        times = race(*works, rounds=1 if "large" in name else 3)
        found = row(f"{name}, {trace.passes} passes", times[0], "`transformers`", times[1], 2)
        rows.append([*found, *(f"{x:.0e}" for x in differences(trace, peer)), "yes" if same else "**no**"])
    return rows
