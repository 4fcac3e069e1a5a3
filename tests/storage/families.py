"""Small models of each family with random weights, made and saved by `transformers`."""

import io
import json

import sentencepiece
import tokenizers
import torch
import transformers

from explorer.tasks.tatoeba import own_sentences

PAIRS = [(pair.source, pair.target) for pair in own_sentences(("spa",))]
TEXTS = [text for pair in PAIRS for text in pair]
STACKS = {
    f"{side}_{name}": it for side in ("encoder", "decoder") for name, it in (("attention_heads", 2), ("ffn_dim", 24))
}
FAIRSEQ = {"d_model": 16, "encoder_layers": 2, "decoder_layers": 2, **STACKS}
T5 = {"d_model": 16, "d_kv": 6, "num_heads": 3, "d_ff": 24, "num_layers": 3, "num_decoder_layers": 2}


def train_pieces(texts, **ids):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=(proto := io.BytesIO()),
        vocab_size=90,
        character_coverage=1,
        minloglevel=2,
        **ids,
    )
    return proto.getvalue(), sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())


def train_bytes(first=(), last=()):
    learned = tokenizers.ByteLevelBPETokenizer()
    learned.train_from_iterator(TEXTS, vocab_size=330, special_tokens=list(first), show_progress=False)
    model = json.loads(learned.to_str())["model"]
    ids = model["vocab"] | {name: token for token, name in enumerate(last, start=len(model["vocab"]))}
    return {"vocab": ids, "merges": list(map(tuple, model["merges"]))}


def t5(folder, kind="T5", **own):
    proto, pieces = train_pieces(TEXTS, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    (folder / "spiece.model").write_bytes(proto)
    vocabulary = [(pieces.id_to_piece(token), pieces.get_score(token)) for token in range(len(pieces))]
    vocabulary += [(f"<extra_id_{gap}>", 0.0) for gap in (1, 0)]
    config = getattr(transformers, f"{kind}Config")(vocab_size=96, decoder_start_token_id=0, **T5, **own)
    model = getattr(transformers, f"{kind}ForConditionalGeneration")(config)
    if config.is_gated_act:
        model.lm_head.weight = torch.nn.Parameter(torch.zeros_like(model.lm_head.weight))
    return model, transformers.T5Tokenizer(vocabulary, extra_ids=2)


def bart(folder):
    tokenizer = transformers.BartTokenizer(**train_bytes(["<s>", "<pad>", "</s>", "<unk>"], ["<mask>"]))
    config = transformers.BartConfig(vocab_size=len(tokenizer), max_position_embeddings=64, **FAIRSEQ)
    model = transformers.BartForConditionalGeneration(config)
    model.generation_config.update(forced_bos_token_id=0, no_repeat_ngram_size=2, min_length=8)
    return model, tokenizer


def marian(folder):
    names = ["</s>", "<unk>", ">>eng<<"]
    for side, texts in zip(("source", "target"), zip(*PAIRS, strict=True), strict=True):
        proto, pieces = train_pieces(texts)
        (folder / f"{side}.spm").write_bytes(proto)
        names += map(pieces.id_to_piece, range(3, len(pieces)))
    ids = {name: token for token, name in enumerate(dict.fromkeys([*names, "<pad>"]))}
    (folder / "vocab.json").write_text(json.dumps(ids))
    own = {"pad_token_id": ids["<pad>"], "decoder_start_token_id": ids["<pad>"], "max_position_embeddings": 64}
    config = transformers.MarianConfig(
        vocab_size=len(ids), activation_function="swish", scale_embedding=True, **own, **FAIRSEQ
    )
    model = transformers.MarianMTModel(config)
    model.generation_config.update(bad_words_ids=[[ids["<pad>"]]])
    return model, transformers.MarianTokenizer(*(str(folder / it) for it in ("source.spm", "target.spm", "vocab.json")))


def whisper(folder, multilingual, **own):
    marks = [f"<|{it}|>" for it in "endoftext startoftranscript en zh translate transcribe notimestamps".split()]
    tokenizer = transformers.WhisperTokenizer(**train_bytes(last=marks), additional_special_tokens=marks[1:])
    end, begin, en, zh, translate, transcribe, no_timestamps = tokenizer.convert_tokens_to_ids(marks)
    ids = {"eos_token_id": end, "pad_token_id": end, "bos_token_id": end, "decoder_start_token_id": begin}
    sizes = {"vocab_size": len(tokenizer), "max_source_positions": 100, "max_target_positions": 48}
    config = transformers.WhisperConfig(begin_suppress_tokens=None, **ids, **sizes, **FAIRSEQ | own)
    model = transformers.WhisperForConditionalGeneration(config)
    languages = {
        "forced_decoder_ids": [[1, None], [2, transcribe]],
        "lang_to_id": {"<|en|>": en, "<|zh|>": zh},
        "task_to_id": {"transcribe": transcribe, "translate": translate},
    }
    model.generation_config = transformers.GenerationConfig(
        is_multilingual=multilingual,
        no_timestamps_token_id=no_timestamps,
        suppress_tokens=[*range(begin, no_timestamps + 1)],
        begin_suppress_tokens=[end],
        **ids,
        **(languages if multilingual else {}),
    )
    return model, tokenizer


MAKERS = {
    "t5": t5,
    "flan-t5": lambda folder: t5(folder, feed_forward_proj="gated-gelu", tie_word_embeddings=False),
    "mt5": lambda folder: t5(folder, "MT5"),
    "bart": bart,
    "marian": marian,
    "whisper.en": lambda folder: whisper(folder, False),
    "whisper-distilled-large": lambda folder: whisper(folder, True, decoder_layers=1, num_mel_bins=128),
}


@torch.no_grad()
def make(name, folder):
    """Every weight is drawn again: biases of 0 and gains of 1 would hide a mix-up."""
    torch.manual_seed(0)
    model, tokenizer = MAKERS[name](folder)
    for key, weight in model.named_parameters():
        if weight.requires_grad:
            weight.normal_(float("norm" in key and "weight" in key), 0.3)
    if name == "marian":
        model.final_logits_bias.normal_()
    model.generation_config.update(max_length=14)
    model.set_attn_implementation("eager")
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval().requires_grad_(False), tokenizer
