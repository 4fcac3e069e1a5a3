"""The Train tab's form: a task, a preset, one button, and the settings folded away."""

from typing import Any

from explorer.messages import ExplorerError, Message
from explorer.options import Layout
from explorer.settings import settings_of
from explorer.tasks import TASKS, find_task
from explorer.training.experiments import EXPERIMENTS
from explorer.training.plan import PRESETS, SETTINGS, Plan, make_plan
from explorer.ui.own_data import data_panel, preview_of
from explorer.ui.visit import Reply, Visit
from explorer.views.nodes import Node, field, h, select

GROUPS = {
    "train.model": (
        "encoder_layers decoder_layers width heads feed_forward dropout "
        "norm residuals positions scale_scores causal_mask max_length"
    ),
    "train.recipe": "steps batch_size optimizer learning_rate warmup label_smoothing nat seed",
}
DATA_SETTINGS = ("tokenizer", "vocabulary", "real_voices", *settings_of(Layout))
OFFERED = {*" ".join(GROUPS.values()).split(), *DATA_SETTINGS}


def chosen_settings(visit: Visit) -> dict[str, Any]:
    return {name: value for name, value in visit.scene.train.settings.items() if name in OFFERED and value is not None}


def chosen_plan(visit: Visit) -> Plan:
    choice = visit.scene.train
    data = visit.visitor.upload(choice.data) if choice.data and not find_task(choice.task).generated else None
    return make_plan(choice.task, data, choice.preset, **chosen_settings(visit))


def train(visit: Visit, _: Any = None) -> Reply:
    say, choice = visit.say, visit.scene.train
    visit.site.jobs.trainer.warm_up()
    try:
        plan = chosen_plan(visit)
        visit.site.limits.check_plan(plan)
        values, problem = plan.settings, None
    except ExplorerError as error:  # the form stays as typed, so that it can be put right
        plan, values = None, make_plan(choice.task, preset=choice.preset).settings | chosen_settings(visit)
        problem = h("p.note.error", say(error.message))
    tasks = select(
        say("train.task"),
        "train.task",
        {name: say(f"task.{name}") for name in TASKS},
        choice.task,
        also={"train.settings": {}, "train.data": None},
    )
    kept = {name: value for name, value in choice.settings.items() if name in DATA_SETTINGS}
    presets = select(
        say("train.preset"),
        "train.preset",
        {name: say(f"preset.{name}") for name in PRESETS},
        choice.preset,
        also={"train.settings": kept},
    )
    groups = (
        h(
            "fieldset",
            h("legend", say(title)),
            (field(SETTINGS[name], f"train.settings.{name}", values[name], say) for name in names.split()),
        )
        for title, names in GROUPS.items()
    )
    size = plan and say("train.size", size=plan.model.size(), steps=plan.recipe.steps, device=visit.site.trains_on)
    form = h(
        "div.card",
        h(
            "div.wraps",
            h("label.field", h("span", say("train.task")), tasks),
            h("label.field", h("span", say("train.preset")), presets),
            h("button.primary#start", say("train.start"), act="start_run", disabled=plan is None),
            h("span.hint", size),
        ),
        h("p.hint", say(f"about.{choice.task}")),
        h("div", problem),
        h(
            "details#settings",
            h("summary", say("train.settings")),
            groups,
            h("button.small", say("train.reset"), set={"train.settings": kept}),
        ),
        h("details#experiments", h("summary", say("train.experiments")), experiments(visit)),
    )
    data, again = data_panel(visit, plan, values)
    return Reply([form, *data], again=again)


def experiments(visit: Visit) -> Node:
    buttons = (h("button", visit.say(f"experiment.{name}"), act="start_experiment", args=name) for name in EXPERIMENTS)
    return h("div", h("p.hint", visit.say("train.experiments_text")), h("div.wraps", buttons))


def submit(visit: Visit, plans: list[tuple[Plan, Message]], experiment: str = "") -> list[str]:
    visitor, limits = visit.owner(), visit.site.limits
    for name in [name for name, run in visitor.models.items() if run.job and run.job.report.get("status") == "failed"]:
        del visitor.models[name]
    limits.check("models", len(visitor.models) + len(plans))
    limits.check("waiting", sum(run.path is None for run in visitor.models.values()) + len(plans))
    for plan, _ in plans:
        limits.check_plan(plan)
    upload = visitor.uploads.get(visit.scene.train.data or "")
    runs = [
        visit.site.jobs.submit(plan, visit.secret, title, upload.scratch if upload and plan.data else None)
        for plan, title in plans
    ]
    for run in runs:
        run.experiment = experiment
        visitor.add_model(run)
    return [run.id for run in runs]


def start_run(visit: Visit, _: Any = None) -> Reply:
    plan = chosen_plan(visit)
    if not plan.data and plan.task in ("pairs", "recordings"):
        raise ExplorerError("error.upload_first")
    changed = {"preset": visit.scene.train.preset} if visit.scene.train.preset != "default" else {}
    named = plan.changes(visit.scene.train.preset) - set(DATA_SETTINGS)
    changed |= {name: value for name, value in chosen_settings(visit).items() if name in named}
    details = ", ".join([*(path.name for path in plan.data), *(f"{name}={value}" for name, value in changed.items())])
    title = Message(
        "run.title_with" if details else "run.title", {"task": Message(f"task.{plan.task}"), "details": details[:60]}
    )
    (run,) = submit(visit, [(plan, title)])
    return Reply(set={"train.watch": [run], "train.awaiting": run})


def start_experiment(visit: Visit, name: str) -> Reply:
    plans = EXPERIMENTS[name].plans()
    runs = submit(
        visit, [(plan, Message(f"experiment.{name}.{side}")) for side, plan in zip("ab", plans, strict=True)], name
    )
    return Reply(set={"train.watch": runs, "train.awaiting": None, "tab": "train"})


def skipped_rows(visit: Visit, _: Any = None) -> Reply:
    """As plain text, which no spreadsheet would run."""
    rows, path = preview_of(visit, chosen_plan(visit)).skipped, visit.site.outgoing("skipped-rows.txt")
    path.write_text(
        "".join(
            f"{visit.say('data.line')} {row.line}: {visit.say(row.reason)} «{' '.join(row.text.split())}»\n"
            for row in rows
        ),
        encoding="utf-8",
    )
    return Reply(download=str(path))
