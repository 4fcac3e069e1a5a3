"""Attribution against Inseq, which runs Captum on the `transformers` model: same text, baseline, measure and steps."""

import warnings
from functools import partial

import numpy as np
import torch

import explorer
from benchmarks.timing import HEADER, THREADS, Rows, row, seconds

MODEL = "google-t5/t5-small"
TEXT = "translate English to German: The old man walked slowly to the market and bought fresh bread."
METHODS = {  # Inseq's name, our options and its options
    "occlusion": ("occlusion", {}, {}),
    "gradient-x-input": ("input_x_gradient", {}, {}),
    "integrated-gradients": ("integrated_gradients", {"steps": 32}, {"n_steps": 32}),
}


def peer(method: str):
    """Inseq's baseline is the unknown token's embedding, so that row of the encoder's table becomes the mean of all."""
    import inseq

    loaded = inseq.load_model(MODEL, method, device="cpu")
    model = loaded.model
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().clone())
    table = model.get_input_embeddings().weight.data
    table[loaded.tokenizer.unk_token_id] = table.mean(dim=0)
    return loaded


def theirs(loaded, source: str, target: str, options: dict) -> np.ndarray:
    """[output, source]"""
    same = {"attributed_fn": "probability", "attributed_fn_args": {"logprob": True}, "include_eos_baseline": True}
    found = loaded.attribute(source, target, show_progress=False, pretty_progress=False, **same, **options)
    values = found.sequence_attributions[0].source_attributions.detach()
    return (values.sum(dim=-1) if values.dim() == 3 else values).T.numpy()


def race(model: explorer.Model, method: str) -> list[str]:
    name, options, their_options = METHODS[method]
    loaded, trace, found = peer(name), model.decode(TEXT), {}
    theirs(loaded, "Hi", "Hallo", their_options)
    model.decode("Hi").attribution(method, slot=0, **options)
    ours = seconds(lambda: found.update(ours=trace.attribution(method, **options)))
    other = seconds(lambda: found.update(theirs=theirs(loaded, TEXT, trace.text, their_options)))
    values = abs(found["ours"]) if method == "occlusion" else found["ours"]  # Inseq drops the sign there
    difference = abs(values - found["theirs"]).max() / abs(found["theirs"]).max()
    work = f"{method}{', 32 steps' * bool(options)}, {values.shape[1]} tokens to {len(values)}"
    return [*row(work, ours, "Inseq", other, 2), f"{difference:.0e}"]


def run() -> Rows:
    warnings.filterwarnings("ignore", "With so few steps")
    torch.set_num_threads(THREADS[-1])
    return [[*HEADER, "Largest difference"], *map(partial(race, explorer.load(MODEL, "cpu")), METHODS)]
