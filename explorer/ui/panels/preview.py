"""How the user's data is read, shown before anything is trained on it."""

from dataclasses import dataclass
from typing import Any

from explorer.data.audio import as_wav
from explorer.data.pairs import Reading, Skipped
from explorer.data.processor import Processor
from explorer.messages import ExplorerError, Message, Voice
from explorer.tasks import find_task
from explorer.tasks.recordings import Recordings
from explorer.tasks.report import FILES_SHOWN, how_read, where
from explorer.training.held_out import HeldOut
from explorer.training.plan import Plan
from explorer.ui.state.visit import Visit
from explorer.views.nodes import Node, h, select, table

SKIPPED_SHOWN = 100
COLUMNS = ("train.settings.source_column", "train.settings.target_column")


@dataclass(frozen=True)
class Preview:
    """Small enough to keep: a few rows, and those left out."""

    readings: list[Reading]
    rows: list[tuple[str, str]]
    sounds: list[bytes]  # of `rows`, if they are recordings
    held_out: int
    split: list[Message]
    skipped: list[Skipped]
    vocabulary: int
    pieces: list[list[str]]  # of one pair, or of one transcript


def make_preview(plan: Plan) -> Preview:
    dataset = find_task(plan.task).load(plan.request())
    processor = Processor(dataset.learn_tokenizer(), plan.model.max_length, dataset.audio)
    dataset.keep_fitting(processor)
    dataset.leave_out(dataset.seen())
    example = dataset.draw(0, 0, 1)[0]
    recordings = dataset.first if isinstance(dataset, Recordings) else []
    rows = [r.row for r in recordings] or [pair for reading in dataset.readings[:1] for pair in reading.first]
    return Preview(
        list(dataset.readings),
        [pair[:2] for pair in rows],
        [as_wav(recording.samples, Recordings.audio.rate) for recording in recordings],
        len(dataset.held_out()),
        HeldOut(dataset, certain=True).notes,
        list(dataset.skipped),
        len(processor.tokenizer),
        [processor.tokenizer.split(text).labels for text in (example.source, example.target) if isinstance(text, str)],
    )


def preview_of(visit: Visit, plan: Plan) -> Preview:
    key = ("preview", plan.task, plan.data, plan.test, plan.options, plan.model.max_length)
    return visit.site.reading.get(key, lambda report: make_preview(plan), "wait.reading")


def column_names(columns: list[str], say: Voice) -> dict[str, str]:
    numbered = "".join(columns).isdecimal()
    return {str(n): say("data.column", number=n) if numbered or not name else name for n, name in enumerate(columns, 1)}


def picker(label: str, bind: str, names: dict[str, str], chosen: str, **attributes: Any) -> Node:
    return h("label.field", h("span", label), select(label, bind, names, chosen, **attributes))


def question(error: ExplorerError, plan: Plan, say: Voice) -> list[Node]:
    """Why the data cannot be read; with its first rows and pickers, if the answer is one of its columns."""
    nodes, values = [h("p.note.error", say(error.message))], error.message.values
    if "choices" in values:
        names = column_names(values["choices"], say)
        asked = {"data.transcript": 1} if find_task(plan.task).listens else {"data.source": 0, "data.target": 1}
        pickers = (picker(say(label), COLUMNS[side], {"": "…"} | names, "") for label, side in asked.items())
        rows = [[cell[:100] for cell in row] for row in values["rows"]]
        return [*nodes, h("div.wraps", pickers), table([list(names.values()), *rows])]
    if plan.options.source_column or plan.options.target_column:
        nodes.append(h("div", h("button.small", say("data.usual_columns"), set=dict.fromkeys(COLUMNS))))
    return nodes


def first_rows(preview: Preview, say: Voice) -> list[Node]:
    reading = preview.readings[0]
    labels = [
        say(key) for key in (("data.sound", "data.transcript") if preview.sounds else ("data.source", "data.target"))
    ]
    now = dict(zip(COLUMNS, (str(reading.source_column + 1), str(reading.target_column + 1)), strict=True))
    names = column_names(reading.columns, say)
    source, target = (picker(label, bind, names, now[bind], also=now) for label, bind in zip(labels, now, strict=True))
    swap = h(
        "button.small#swap",
        say("data.swap"),
        set=dict(zip(COLUMNS, reversed(now.values()), strict=True)),
        data_in_turn="swap",
    )
    rows: list[list[Any]] = [list(row) for row in preview.rows]
    for number, row in enumerate(rows if preview.sounds else []):
        row[0] = [
            h("button.small", "▶", act="play_row", args=number, aria_label=say("data.play", name=row[0])),
            " ",
            row[0],
        ]
    return [h("div.wraps", source, not preview.sounds and swap, target), table([labels, *rows])]


def preview_nodes(preview: Preview, say: Voice) -> list[Any]:
    more = len(preview.readings) - FILES_SHOWN
    read = [how_read(reading, say) for reading in preview.readings[:FILES_SHOWN]]
    read += [say("read.more_files", count=more)] * (more > 0)
    counts = say("data.counts", held=preview.held_out, skipped=len(preview.skipped))
    dotted = any(len(piece) > 1 and piece[0] == "·" for pieces in preview.pieces for piece in pieces)
    nodes = [
        *(first_rows(preview, say) if preview.readings else []),
        h(
            "div#counts",
            (h("p", line) for line in read),
            h("p", counts, " ", " ".join(map(say, preview.split)).replace("`", "")),
        ),
        h("p.hint", say("data.tokens", size=preview.vocabulary), dotted and " " + say("data.dot")),
        *(h("div.wraps.pieces", (h("span.chip", piece) for piece in pieces)) for pieces in preview.pieces),
    ]
    if skipped := preview.skipped:
        rows = [
            [where(row, len(preview.readings) > 1, say), say(row.reason), row.text] for row in skipped[:SKIPPED_SHOWN]
        ]
        rest = len(skipped) > SKIPPED_SHOWN and h(
            "button.small", say("data.all_skipped", count=len(skipped)), act="skipped_rows"
        )
        nodes.append(
            h("div.ranking#skipped", rest, table([[say("data.line"), say("data.reason"), say("data.row")], *rows]))
        )
    return nodes
