"""What heads do on this input, measured from their weights [head, query, key]."""

import numpy as np

from explorer.messages import Message
from explorer.views.nodes import percent


def entropy(shares: np.ndarray) -> np.ndarray:
    return np.asarray(-(shares * np.log(shares + 1e-9)).sum(axis=-1))


def trend(weights: np.ndarray) -> np.ndarray:
    """The correlation of a row's place with its peak's: 1 if later rows look at later keys, -1 if at earlier ones."""
    heads, rows, _ = weights.shape
    if rows < 3:
        return np.zeros(heads)
    peaks = weights.argmax(axis=-1)
    peaks, places = peaks - peaks.mean(axis=-1, keepdims=True), np.arange(rows) - (rows - 1) / 2
    return np.asarray(peaks @ places / (np.linalg.norm(peaks, axis=-1) * np.linalg.norm(places)).clip(min=1e-9))


def interest(weights: np.ndarray, kind: str) -> np.ndarray:
    """How much a row tells about where it looks (mutual information): high if rows are sharp and differ.

    A cross-attention head that sweeps along the source counts for more; a head that looks at itself, for less.
    """
    information = entropy(weights.mean(axis=1)) - entropy(weights).mean(axis=1)
    if kind == "cross":
        return information * (1 + abs(trend(weights[:, :-1])))  # the last row writes END
    return information * (1 - 0.9 * weights.diagonal(0, 1, 2).mean(axis=1))


def fixed_patterns(weights: np.ndarray, kind: str, last_key: str) -> dict[str, list[float]]:
    """Each head's mean weight on the cells of each pattern."""
    patterns = {"first": weights[:, 1:, 0] if kind == "decoder" else weights[..., 0]}
    if last_key and kind != "decoder":
        patterns[last_key] = weights[..., -1]
    if kind != "cross":
        previous, itself, following = (weights.diagonal(offset, 1, 2) for offset in (-1, 0, 1))
        patterns |= {"itself": itself[:, 1:], "previous": previous, "next": following}
    return {name: cells.mean(axis=1).tolist() for name, cells in patterns.items() if cells.shape[1] > 1}


def describe_heads(weights: np.ndarray, kind: str, last_key: str) -> list[Message]:
    """`last_key` names the last column where it is special: "end" or "padding"."""
    patterns = fixed_patterns(weights, kind, last_key)
    peaks, slopes = weights.max(axis=-1).mean(axis=-1), trend(weights[:, :-1] if kind == "cross" else weights)
    causal = kind == "decoder" and not np.triu(weights, 1).any()
    keys = (weights.shape[1] + 1) / 2 if causal else weights.shape[2]  # that a row can see, on average
    spreads = np.exp(entropy(weights)).mean(axis=-1) / keys  # 1 if all of them count alike

    def describe(head: int) -> Message:
        name = max(patterns, key=lambda pattern: patterns[pattern][head], default="")
        if name and patterns[name][head] >= 0.5:
            return Message(f"head.{name}", {"share": percent(patterns[name][head])})
        if spreads[head] > 0.75:
            name = "spread"
        elif abs(slopes[head]) > 0.85:
            name = "diagonal" if slopes[head] > 0 else "backwards"
        else:
            name = "focused" if peaks[head] >= 0.5 else "several"
        return Message(f"head.{name}", {"share": percent(peaks[head])})

    return [describe(head) for head in range(len(weights))]
