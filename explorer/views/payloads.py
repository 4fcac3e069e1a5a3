"""The shapes of what Python sends to the browser. `web/payloads.d.ts` is made from them by `scripts/make_types.py`."""

from typing import Literal, TypedDict

from explorer.inference.trace import Mark
from explorer.views.nodes import Node

Kind = Literal["encoder", "decoder", "cross"]
Link = Literal["product", "cell", "softmax", "join"]
Family = Literal["ar", "nat", "training"]


class LabelledAxis(TypedDict):
    labels: list[str]


class Axis(LabelledAxis, total=False):
    """Of tokens, or with `edges` and `ticks`, of seconds. Those two are shares of the axis's length."""

    tokens: str  # names the tokens, so that each lights up in every view
    widest: str  # the longest label that the axis will ever have
    numbered: bool
    edges: list[float]
    ticks: list[tuple[float, str]]
    extra: str  # names a last column that is not sound


class Spectrogram(TypedDict):
    width: int
    data: str  # bytes, as base64
    share: float  # of the axis


class HeatmapBase(TypedDict):
    rows: Axis
    columns: Axis
    data: str  # 32-bit floats, as base64; NaN is masked
    top: float


class Heatmap(HeatmapBase, total=False):
    bottom: float
    focus: int  # the outlined row
    spectrogram: Spectrogram | None
    masked_text: str
    printed: bool  # each cell shows its number
    axes: tuple[str, str]  # what the rows and the columns are, for a saved figure


class Thumbnail(TypedDict):
    data: str  # 32-bit floats, as base64
    keys: int
    top: float


class HeadTableBase(TypedDict):
    data: str  # [row, key] as 16-bit shares of 1, in base64
    keys: int
    top: float


class HeadTable(HeadTableBase, total=False):
    """One head's rows of attention. Cross-attention also says where each row looks most."""

    peaks: list[int]
    padding: list[str]
    spans: list[tuple[float, float]]  # seconds


class Bar(TypedDict):
    token: int
    label: str
    share: float
    second: float | None  # after reshaping, or the one-hot answer
    text: str


class SlotView(TypedDict):
    read: str
    written: str
    label: str
    token: int
    shade: float
    mark: Mark
    blank: bool
    repeat: bool
    expected: str | None
    loss: str | None
    row: int  # in each head's table
    bars: list[Bar]
    caption: str


class HypothesisView(TypedDict):
    slots: list[int]  # places in the lane's `slots`
    focus: int
    caption: str


class Frame(TypedDict):
    """One pass."""

    hypotheses: list[HypothesisView]
    shown: tuple[int, int]  # the pass and the hypothesis to show at this step
    status: str
    causal: bool
    room: int  # places to keep for the tokens to come
    together: bool
    edit: Literal["pin", "prefix"] | None
    expected: str
    branches: list[Node]
    candidates: list[Node]


class Vectors(TypedDict):
    data: str  # [position, number] as 32-bit floats, in base64
    width: int
    top: float


class EncoderView(TypedDict):
    inputs: Vectors | None  # sound enters as a spectrogram
    outputs: Vectors
    adds_positions: bool


class LengthView(TypedDict):
    count: int
    chance: str


class LaneView(TypedDict):
    name: str
    decoder: str
    family: Family
    usual: bool  # its decoder is the usual one of its family
    spread: bool  # its slots are spread along the source
    output: str
    reference: str  # the answer that teacher forcing reads
    length: LengthView | None
    inputs: Vectors  # a row for each of a head's rows
    adds_positions: bool
    frames: list[Frame]
    slots: list[SlotView]
    widest: str
    header: list[Node]
    footer: list[Node]
    default_heads: dict[Kind, tuple[int, int]]
    weights: dict[str, HeadTable]
    descriptions: dict[str, str]


class Matrix(TypedDict):
    name: str
    shape: tuple[int, int]  # of the whole, of which a corner may be sent
    rows: list[str]
    columns: list[str]
    values: list[float | None]  # row by row; None is −∞


class Equation(TypedDict):
    """`link` says which cells of the operands make one cell of the result, which is the last of `matrices`."""

    matrices: list[Matrix]
    signs: list[str]  # between them
    link: Link
    cell: tuple[int, int]  # the one that it opens on
    rule: str  # for one cell, with {0}, {1} for its operands
    printed: bool


class Sound(TypedDict):
    rate: int
    samples: str  # 16-bit, as base64
    spectrogram: Spectrogram | None
    legend: str


class TraceView(TypedDict):
    """All that the player needs."""

    model: str
    about: str  # the model and the input, as a saved figure names them
    source: str
    families: dict[str, str]  # those that a server could show, and the usual decoder of each
    encoder: EncoderView
    steps: int
    lanes: list[LaneView]
    weights: dict[str, HeadTable]  # the encoder's
    descriptions: dict[str, str]
    whole: bool  # every head is here
    layers: dict[Kind, int]
    heads: int
    off: list[str]
    keys: Axis
    queries: Axis
    sound: Sound | None
    notes: list[Node]
    below: list[Node]  # panels under the enlarged map
    beside: list[Node]
    text: dict[str, str]
