"""Equations between matrices, for `web/figures/equation.js`. Of a large matrix, only a corner is shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from explorer.views.nodes import Node, h
from explorer.views.payloads import Equation, Link, Matrix

PRINTED_WIDTH = 8  # of a model whose every number is printed
CORNER, PRINTED_CORNER = 12, 16


@dataclass(frozen=True)
class Tokens:
    """The few positions that are shown, of all that there are."""

    shown: range
    labels: list[str]
    count: int

    def of(self, x: Tensor) -> Tensor:
        return x[self.shown.start : self.shown.stop]


def around(position: int, count: int) -> range:
    first = max(min(position - CORNER // 2, count - CORNER), 0)
    return range(first, min(first + CORNER, count))


@dataclass(frozen=True)
class Board:
    printed: bool

    def matrix(self, name: str, x: Tensor, rows: Tokens | None = None, columns: Tokens | None = None) -> Matrix:
        """An axis of tokens is already cut to those shown. A vector becomes one row."""
        x, corner = x.detach().reshape(-1, x.size(-1)), PRINTED_CORNER if self.printed else CORNER
        shown = x[:corner, :corner].float()
        return {
            "name": name,
            "shape": (rows.count if rows else len(x), columns.count if columns else x.size(1)),
            "rows": rows.labels if rows else [""] * len(shown),
            "columns": columns.labels if columns else [""] * shown.size(1),
            "values": [round(value, 4) if math.isfinite(value) else None for value in shown.flatten().tolist()],
        }

    def equation(
        self, parts: Sequence[Matrix | str], link: Link, rule: str = "", cell: tuple[int, int] = (0, 0)
    ) -> Node:
        """`parts` alternate between matrices and the signs between them."""
        equation: Equation = {
            "matrices": [part for part in parts if not isinstance(part, str)],
            "signs": [part for part in parts if isinstance(part, str)],
            "link": link,
            "rule": rule,
            "cell": cell,
            "printed": self.printed,
        }
        return h(
            "div.equation", equation=equation, tabindex=0, role="group", aria_label=equation["matrices"][-1]["name"]
        )

    def linear(self, x: Matrix, mark: str, weight: Tensor, bias: Tensor | None, result: Matrix, row: int) -> Node:
        """`weight` is stored as torch has it, with a row for each output."""
        added: list[Matrix | str] = ["+", self.matrix(f"b{mark}", bias)] if bias is not None and bias.any() else []
        return self.equation([x, "×", self.matrix(f"W{mark}", weight.T), *added, "=", result], "product", cell=(row, 0))


def board_card(title: str, *content: Any) -> Node:
    return h("figure.card.board", h("figcaption", h("h3", title), h("span.saves", saves="drawing")), content)
