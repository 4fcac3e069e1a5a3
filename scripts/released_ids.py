"""Share links hold token ids, so the bundled `translate` keeps the ids that it has, and may only add new ones."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from random import Random

import torch

from explorer.data.tokenizers import UNKNOWN, WORD_START, Subwords, Tokenizer
from explorer.storage.folder import PIECES
from explorer.storage.sources import BUNDLED
from explorer.tasks import TASKS
from explorer.tasks.translation import Translation
from explorer.training.driver import Keeper
from explorer.training.plan import Plan
from explorer.training.trainer import Run

MERGES_AT_ONCE = 100


def grown(tokenizer: Subwords, texts: list[str], size: int) -> Subwords:
    """Adds the characters that it lacks, and then goes on merging the commonest pairs of pieces, as BPE does."""
    known = tokenizer.processor.piece_to_id
    tokenizer = tokenizer.with_pieces([it for it in sorted(set().union(*texts) - {" "}) if known(it) == UNKNOWN])
    sample = Random(0).sample(texts, min(len(texts), 200_000))
    while (room := size - len(tokenizer)) > 0:
        pairs = Counter(a + b for row in tokenizer.processor.encode(sample, out_type=str) for a, b in pairwise(row))
        merges = [piece for piece, _ in pairs.most_common() if is_one_word(piece.removeprefix(WORD_START))]
        tokenizer = tokenizer.with_pieces(merges[: min(room, MERGES_AT_ONCE)])
    return tokenizer


def is_one_word(text: str) -> bool:
    return text.isalpha() and len({letter < "\u2e80" for letter in text}) == 1


@dataclass
class WithReleasedIds(Translation):
    def learn_tokenizer(self) -> Tokenizer:
        return grown(Subwords((BUNDLED / "translate" / PIECES).read_bytes()), self.texts(), self.options.vocabulary)


def begin_with_released_ids(plan: Plan, out: Path) -> None:
    """Saves the run at step 0. It is then taken up like any unfinished run."""
    run = Run(plan, WithReleasedIds(**vars(TASKS[plan.task].load(plan.request()))), torch.device("cpu"))
    Keeper(out).save(run, run.checkpoint())
