"""The user's own data in the Train tab: upload or paste it, and see how it is read before training on it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.data.codec import Codec
from explorer.data.pairs import Pairs, Skipped
from explorer.messages import ExplorerError
from explorer.tasks import find_task
from explorer.tasks.base import Request
from explorer.training.plan import SETTINGS, Plan
from explorer.ui.memo import Pending
from explorer.ui.shell import upload_button
from explorer.ui.visit import Reply, Visit
from explorer.ui.visitors import Owned, Scratch
from explorer.views.nodes import Node, h, select, table
from explorer.views.nodes import field as setting_field

SHOWN, SKIPPED_SHOWN = 5, 100
ACCEPTED = {"pairs": ".tsv,.csv,.txt,.jsonl,.json,.xlsx"}


@dataclass
class Preview:
    """Small enough to keep: a few rows, and those left out."""

    held_out: int
    skipped: list[Skipped]
    vocabulary: int
    pieces: list[list[str]]  # of one pair, or of one transcript
    rows: list[tuple[str, str]] = field(default_factory=list)
    count: int = 0
    table: Pairs | None = None


def make_preview(plan: Plan) -> Preview:
    dataset = find_task(plan.task).load(Request(plan.data, plan.options))
    codec = Codec(dataset.learn_tokenizer(), plan.model.max_length, dataset.audio)
    dataset.keep_fitting(codec)
    example = dataset.draw(0, 0, 1)[0]
    pieces = [codec.tokenizer.split(text).labels for text in (example.source, example.target) if isinstance(text, str)]
    preview = Preview(len(dataset.held_out()), list(dataset.skipped), len(codec.tokenizer), pieces)
    if dataset.files:
        pairs = dataset.files[0]
        preview.rows, preview.count = [pair[:2] for pair in pairs.pairs[:SHOWN]], len(pairs.pairs)
        preview.table = Pairs([], [], pairs.columns, pairs.source_column, pairs.target_column, pairs.has_header)
    return preview


def preview_of(visit: Visit, plan: Plan) -> Preview:
    key = ("preview", plan.task, plan.data, plan.options, plan.model.max_length)
    return visit.site.background.get(key, lambda report: make_preview(plan), "wait.reading")


def data_panel(visit: Visit, plan: Plan | None, values: dict[str, Any]) -> tuple[list[Node], int]:
    """Its nodes, and when to ask again."""
    say, task = visit.say, find_task(visit.scene.train.task)
    if task.generated:
        return [], 0

    def fields(*names: str) -> list[Node]:
        return [setting_field(SETTINGS[name], f"train.settings.{name}", values[name], say) for name in names]

    kind = task.name if task.name in ("pairs", "recordings", "translate") else "digits"
    upload = visit.visitor.uploads.get(visit.scene.train.data or "")
    controls = [
        kind != "translate" and upload_button(say("data.upload"), "add_data", ACCEPTED.get(kind, ".zip")),
        upload and [h("span.file", str(upload.title)), h("button.small", say("data.remove"), set={"train.data": None})],
        fields("real_voices") if task.name in ("speech", "speech-translate") and not upload else None,
        fields("separator", "header") if kind == "pairs" and upload else None,
        fields("tokenizer", "vocabulary") if kind in ("pairs", "recordings") and upload else None,
    ]
    paste = h("textarea", rows=3, placeholder=say("data.paste_hint"), aria_label=say("data.paste"))
    shown, again = list[Any](), 0
    if plan and plan.data:
        try:
            shown = preview_nodes(visit, preview_of(visit, plan), plan)
        except Pending as pending:
            shown, again = [h("p", say(pending.message))], 300
        except ExplorerError as error:
            shown = [h("p.note.error", say(error.message))]
    text = say(f"data.{kind}", limit=visit.site.limits.upload_megabytes)
    pasting = kind == "pairs" and h("form.paste", paste, h("button", say("data.paste")), act="paste_data")
    return [
        h("div.card#data", h("h3", say("data.title")), h("p.hint", text), h("div.wraps", controls), pasting, shown)
    ], again


def preview_nodes(visit: Visit, preview: Preview, plan: Plan) -> list[Any]:
    say, nodes = visit.say, list[Any]()
    if pairs := preview.table:
        names = {
            str(index + 1): name if pairs.has_header else say("data.column", number=name)
            for index, name in enumerate(pairs.columns)
        }
        source, target = str(pairs.source_column + 1), str(pairs.target_column + 1)
        now = {"train.settings.source_column": source, "train.settings.target_column": target}
        pickers = [
            h("label.field", h("span", say(label)), select(say(label), bind, names, chosen, also=now))
            for label, (bind, chosen) in zip(("data.source", "data.target"), now.items(), strict=True)
        ]
        swap = h("button.small#swap", say("data.swap"), set=dict(zip(now, (target, source), strict=True)))
        nodes += [
            h("div.wraps", pickers[0], swap, pickers[1]),
            table([[say("data.source"), say("data.target")], *map(list, preview.rows)]),
        ]
    nodes.append(
        h(
            "p#counts",
            preview.count and say("data.count", count=preview.count) + " ",
            say("data.counts", held=preview.held_out, skipped=len(preview.skipped)),
        )
    )
    dotted = any(len(piece) > 1 and piece[0] == "·" for pieces in preview.pieces for piece in pieces)
    nodes.append(h("p.hint", say("data.tokens", size=preview.vocabulary), dotted and " " + say("data.dot")))
    nodes += [h("div.wraps.pieces", (h("span.chip", piece) for piece in pieces)) for pieces in preview.pieces]
    if preview.skipped:
        rows = [[str(row.line), say(row.reason), row.text] for row in preview.skipped[:SKIPPED_SHOWN]]
        more = len(preview.skipped) > SKIPPED_SHOWN and h(
            "button.small", say("data.all_skipped", count=len(preview.skipped)), act="skipped_rows"
        )
        nodes.append(
            h("div.ranking#skipped", more, table([[say("data.line"), say("data.reason"), say("data.row")], *rows]))
        )
    return nodes


def use(visit: Visit, upload: Owned) -> Reply:
    layout = {f"train.settings.{name}": None for name in ("source_column", "target_column", "separator", "header")}
    return Reply(set={"train.data": visit.owner().add_upload(upload).id, **layout})


def add_data(visit: Visit, uploaded: Any) -> Reply:
    return use(visit, visit.receive(uploaded))


def paste_data(visit: Visit, fields: list[str]) -> Reply:
    data, scratch = str(fields[0]).encode("utf-8-sig", errors="replace"), Scratch()
    visit.site.limits.check("upload_megabytes", len(data) >> 20)
    path = Path(scratch.path, "pasted.txt")
    path.write_bytes(data)
    return use(visit, Owned(path.name, scratch, path))
