"""Fine-tuning in the Train tab: the model to start from, and the current model before and after."""

from explorer.inference.engine import Engine
from explorer.inference.replay import PLACES
from explorer.messages import ExplorerError
from explorer.storage import pretrained
from explorer.storage.checkpoint import Score, Start
from explorer.storage.folder import write_zip
from explorer.training.plan import SETTINGS
from explorer.ui.panels.registry import action, panel
from explorer.ui.state.choices import chosen_settings, chosen_start, starting_models
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import Pending
from explorer.views.maps import Maps
from explorer.views.nodes import Node, field, h, table
from explorer.views.plots import figure_card
from explorer.views.still import head_name, still

MOMENTS = ("tuning.before", "tuning.after")


def start_picker(visit: Visit) -> list[Node | None]:
    say, chosen = visit.say, chosen_start(visit)
    groups = (
        h("optgroup", (h("option", text, value=name) for name, text in group.items()), label=say(key))
        for key, group in starting_models(visit).items()
        if group
    )
    nothing, label = h("option", say("tuning.nothing"), value=""), say("tuning.start")
    picker = h("select#init", nothing, groups, bind="train.settings.init", value=chosen, aria_label=label)
    frozen = chosen_settings(visit).get("freeze_encoder")
    return [
        h("label.field", h("span", label), picker, title=say("tuning.start_hint")),
        field(SETTINGS["freeze_encoder"], "train.settings.freeze_encoder", frozen, say) if chosen else None,
    ]


def score_rows(visit: Visit, before: tuple[Score, ...], after: tuple[Score, ...]) -> list[list[str]]:
    say = visit.say
    rows = [[say("table.decoder"), say("table.count"), say("tuning.measure"), *map(say, MOMENTS)]]
    for old, new in zip(before, after, strict=False):
        name = ", ".join(filter(None, [say(f"decoder.{new.decoder}"), new.group]))
        for metric in new.metrics:
            values = (f"{score.metrics[metric]:.1f}" for score in (old, new))
            rows.append([name, str(new.count), say(f"metric.{metric}"), *values])
    return rows


def engine_before(visit: Visit) -> Engine | None:
    """A small model keeps its first weights. For a large one, the model that it started from may still be at hand."""
    if 0 in visit.checkpoint.snapshots:
        return visit.built_in_engine(0)
    own = visit.find_own(visit.model_name)
    try:
        found = visit.open(own.record.init)[1].engine if own and own.record.init else None
    except ExplorerError:
        return None
    return found if found and len(found.processor.tokenizer) == len(visit.processor.tokenizer) else None


def attention_cards(visit: Visit, start: Start) -> list[Node]:
    """Both read the same output, so that their maps have the same rows."""
    say, after = visit.say, visit.maps("greedy", {}, (), None, built_in=True)
    if (before := engine_before(visit)) is None:
        return [h("p.card.hint", say("tuning.gone", name=start.name))]
    encoded, prompt = before.encode(after.trace.source), visit.scene.prompt
    reference = {"reference": after.trace.output.tokens[: before.processor.max_length - 1]}
    texts = before.decode(encoded, "greedy", prompt).text, after.trace.text
    old = Maps(before.decode(encoded, "teacher-forced", prompt | reference))
    both = dict(zip(MOMENTS, (old, visit.maps("teacher-forced", reference, (), None, built_in=True)), strict=True))
    outputs = (
        h("p.snapshot-output", h("span.side", say(key)), " ", it or "∅") for key, it in zip(both, texts, strict=True)
    )
    figures = []
    for head in map(after.most_telling, reversed(PLACES)):
        top = max(maps.top(head) for maps in both.values())
        for key, maps in both.items():
            heatmap = still(maps, head, say)
            heatmap["top"] = top  # one colour scale for both
            figures.append(figure_card(f"{say(key)}: {head_name(head, say)}", say, heatmap=heatmap, height=260))
    return [h("div.card", h("p.hint", say("tuning.text")), outputs), h("div.grid.two", figures)]


@panel("model", "source", "clip", "prompt", "changes", decodes=True)
def tuning(visit: Visit) -> Reply:
    say = visit.say
    try:
        checkpoint = visit.checkpoint
    except (Pending, ExplorerError):  # the trace's request says why
        return Reply([])
    start = checkpoint.training and checkpoint.training.start
    if not start or visit.model_name in visit.site.bundled:  # a bundled model's earlier stage is not kept
        return Reply([])
    card = h(
        "div.card#tuning",
        h(
            "div.wraps",
            h("h2.grows", say("tuning.title", name=start.name)),
            bool(checkpoint.original) and h("button", say("tuning.download"), act="download_for_transformers"),
        ),
        bool(start.scores and checkpoint.scores) and table(score_rows(visit, start.scores, checkpoint.scores)),
    )
    try:
        return Reply([card, *attention_cards(visit, start)])
    except Pending as pending:
        return Reply([card], again=pending.again)
    except ExplorerError:  # the input cannot be read
        return Reply([card])


@action
def download_for_transformers(visit: Visit, _: object = None) -> Reply:
    path = visit.site.outgoing("transformers-model.zip")
    write_zip(pretrained.serialise(visit.open(visit.own(visit.model_name).id)[1]), path)
    return Reply(download=str(path))
