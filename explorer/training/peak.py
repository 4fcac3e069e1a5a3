"""How much memory a run will need, before it takes its first step."""

import numpy as np
import torch

from explorer.data.budget import BUDGET
from explorer.inference.speedups.modules import LARGE_VOCABULARY
from explorer.inference.speedups.short_attention import SHORT
from explorer.messages import ExplorerError
from explorer.model.config import ModelConfig
from explorer.options import Recipe
from explorer.storage import memory
from explorer.training.devices import trains_in_bf16
from explorer.training.feed import Feed

BYTES_A_WEIGHT = 32  # four each for the first model, this one, two good copies, the gradient, Adam's two, and saving
LOGIT_COPIES = 3
CPU = torch.device("cpu")


def activation_bytes(config: ModelConfig, recipe: Recipe, source: int, target: int, vocabulary: int) -> int:
    """What the backward pass needs of a batch of the longest examples."""
    slots = target * (1 + recipe.nat + 2 * (recipe.nat and recipe.ctc))
    width, wide = config.width, config.feed_forward
    # Only the fused attention keeps no weights. It serves neither short rows, nor bf16, nor a bias on the scores.
    fused = config.positions != "relative" and not trains_in_bf16(recipe.precision, config.size(vocabulary), CPU)
    to_source, to_target = (0 if fused and keys > SHORT else 3 * config.heads * keys for keys in (source, target))
    encoder = source * (config.encoder_layers * (10 * width + wide + to_source) + 2 * wide)
    decoder = slots * (config.decoder_layers * (16 * width + wide + to_target + to_source) + 2 * wide)
    keys_values = 2 * source * config.decoder_layers * width
    # A large vocabulary's logits are made a few rows at a time.
    logits = slots * LOGIT_COPIES * min(vocabulary, LARGE_VOCABULARY)
    return 4 * recipe.batch_size * (encoder + decoder + keys_values + logits)


def check_peak(config: ModelConfig, feed: Feed, device: torch.device) -> None:
    """A GPU holds the activations and half of the weights' copies, and says by itself when it is full."""
    tokenizer = feed.processor.tokenizer
    rare = [(len(it.read_by(feed.processor)), len(tokenizer.encode(it.target))) for it in feed.dataset.longest()]
    vocabulary, (source, target) = len(tokenizer), np.max([*feed.lengths.T, *rare], axis=0).tolist()
    needed = BYTES_A_WEIGHT * config.size(vocabulary)
    on_cpu = needed + activation_bytes(config, feed.recipe, source, target + 1, vocabulary)
    if on_cpu > BUDGET.get().megabytes * 1e6:
        raise ExplorerError("error.over_budget", needed=on_cpu / 1e6, limit=BUDGET.get().megabytes)
    memory.check_room(on_cpu if device.type == "cpu" else needed // 2, "", "error.too_large_to_train")
