"""What a head does on this input, measured from its weights [query, key]."""

from statistics import correlation

import numpy as np

from explorer.messages import Message
from explorer.views.nodes import percent


def entropy(shares: np.ndarray) -> np.ndarray:
    return np.asarray(-(shares * np.log(shares + 1e-9)).sum(axis=-1))


def trend(weights: np.ndarray) -> float:
    """From 1 (later rows look at later keys) to -1 (at earlier ones)."""
    peaks = weights.argmax(axis=-1).tolist()
    return correlation(peaks, range(len(peaks))) if len(peaks) > 2 and len(set(peaks)) > 1 else 0.0


def interest(weights: np.ndarray, kind: str) -> float:
    """How much a row tells about where it looks (mutual information): high if rows are sharp and differ.

    A cross-attention head that sweeps along the source counts for more; a head that looks at itself, for less.
    """
    information = float(entropy(weights.mean(axis=0)) - entropy(weights).mean())
    if kind == "cross":
        return information * (1 + abs(trend(weights[:-1])))  # the last row writes END
    return information * (1 - 0.9 * float(weights.diagonal().mean()))


def describe_head(weights: np.ndarray, kind: str, last_key: str) -> Message:
    """`last_key` names the last column where it is special: "end" or "padding"."""
    patterns = {"first": weights[1:, 0] if kind == "decoder" else weights[:, 0]}
    if last_key and kind != "decoder":
        patterns[last_key] = weights[:, -1]
    if kind != "cross":
        patterns |= {"itself": weights.diagonal()[1:], "previous": weights.diagonal(-1), "next": weights.diagonal(1)}
    shares = {name: float(cells.sum()) / len(cells) for name, cells in patterns.items() if len(cells) > 1}
    if shares and max(shares.values()) >= 0.5:
        name = max(shares, key=shares.__getitem__)
        return Message(f"head.{name}", {"share": percent(shares[name])})
    peak, slope = float(weights.max(axis=-1).mean()), trend(weights[:-1] if kind == "cross" else weights)
    causal = kind == "decoder" and not np.triu(weights, 1).any()
    keys = (len(weights) + 1) / 2 if causal else weights.shape[1]  # that a row can see, on average
    spread = float(np.exp(entropy(weights)).mean() / keys)  # 1 if all of them count alike
    if spread > 0.75:
        name = "spread"
    elif abs(slope) > 0.85:
        name = "diagonal" if slope > 0 else "backwards"
    else:
        name = "focused" if peak >= 0.5 else "several"
    return Message(f"head.{name}", {"share": percent(peak)})
