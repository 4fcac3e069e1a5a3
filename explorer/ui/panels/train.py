"""The Train tab's form: a task, a preset, one button, and the settings folded away."""

import filecmp
from dataclasses import replace
from typing import Any

from explorer.data.corpora import only_paths
from explorer.messages import ExplorerError, Message
from explorer.tasks import OWN_TASK, TASKS
from explorer.training.experiments import EXPERIMENTS
from explorer.training.plan import PRESETS, SETTINGS, Plan
from explorer.ui.panels import own_task
from explorer.ui.panels.fine_tuning import start_picker
from explorer.ui.panels.own_data import data_panel
from explorer.ui.panels.registry import action, panel
from explorer.ui.panels.runs import watching
from explorer.ui.scene import CODE
from explorer.ui.state.choices import (
    DATA_SETTINGS,
    GROUPS,
    chosen_plan,
    chosen_preset,
    chosen_settings,
    chosen_start,
    chosen_task,
    chosen_teacher,
    fixed_settings,
    usual_settings,
)
from explorer.ui.state.own_models import OwnModel
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.store.records import DATA, TEST, Record
from explorer.ui.store.scratch import app_folder
from explorer.views.nodes import Node, field, h, select


@panel("train.task", "train.preset", "train.settings", "train.data", "changes", *CODE)
def train(visit: Visit) -> Reply:
    say, choice = visit.say, visit.scene.train
    visit.site.jobs.trainer.warm_up()
    task, first_pairs = chosen_task(visit), None
    try:
        plan = chosen_plan(visit)
        visit.site.limits.check_plan(plan)
        first_pairs = own_task.preview(visit) if task is OWN_TASK else None
        values, problem = plan.settings, None
    except ExplorerError as error:  # the form stays as typed, so that it can be put right
        plan, values = None, usual_settings(visit) | chosen_settings(visit)
        problem = h("p.note.error", say(error.message))
    names = [*own_task.options(visit), *(h("option", say(f"task.{name}"), value=name) for name in TASKS)]
    tasks = h("select", names, aria_label=say("train.task"), value=choice.task, act="switch_task")
    kept = {name: value for name, value in choice.settings.items() if name in (*DATA_SETTINGS, "init")}
    presets = select(
        say("train.preset"),
        "train.preset",
        {name: say(f"preset.{name}") for name in PRESETS},
        choice.preset,
        also={"train.settings": kept},
    )
    fixed = fixed_settings(visit)

    def state_of(name: str) -> dict[str, Any]:
        placeholder = say("train.automatic") if values[name] is None else None
        return {"disabled": name in fixed or None, "placeholder": placeholder}

    groups = (
        h(
            "fieldset",
            h("legend", say(title)),
            (
                field(SETTINGS[name], f"train.settings.{name}", values[name], say, **state_of(name))
                for name in names.split()
            ),
        )
        for title, names in GROUPS.items()
    )
    key = "train.size_by_data" if plan and plan.pace else "train.size"
    size = plan and say(key, size=plan.model.size(), steps=plan.recipe.steps, device=visit.site.trains_on)
    form = h(
        "div.card",
        h(
            "div.wraps",
            h("label.field", h("span", say("train.task")), tasks),
            start_picker(visit),
            not fixed and h("label.field", h("span", say("train.preset")), presets),
            h("button.primary#start", say("train.start"), act="start_run", disabled=plan is None),
            h("span.hint", size),
        ),
        h("p.hint", say(f"about.{task.name}")),
        h("div", plan and plan.using and h("p.note", say("code.trains_with", names=", ".join(plan.using)))),
        h("div", problem),
        h(
            "details#settings",
            h("summary", say("train.settings")),
            groups,
            teacher_picker(visit),
            h("button.small", say("train.reset"), set={"train.settings": kept}),
        ),
    )
    if task is OWN_TASK:
        return Reply([form, *filter(None, [first_pairs])])
    data, again = data_panel(visit, plan, values)
    return Reply([form, *data], again=again)


def teacher_picker(visit: Visit) -> Node | None:
    say, models = visit.say, visit.models_of(chosen_task(visit).name)
    picker = select(
        say("train.teacher"), "train.settings.teacher", {"": say("train.no_teacher")} | models, chosen_teacher(visit)
    )
    label = h("label.field", h("span", say("train.teacher")), picker, title=say("train.teacher_hint"))
    return h("p", label) if models else None


@panel()
def experiments(visit: Visit) -> Reply:
    say = visit.say
    cards = (
        h(
            "button.experiment",
            h("b", say(f"experiment.{name}")),
            h("small", say(f"experiment.{name}.question")),
            act="start_experiment",
            args=name,
        )
        for name in EXPERIMENTS
    )
    heading = h("div.wraps", h("h2", say("train.experiments")), h("span.hint", say("train.experiments_text")))
    return Reply([heading, h("div#experiments", cards)])


def is_run_of(own: OwnModel, plan: Plan, experiment: str) -> bool:
    files, asked = [*own.stored.files(DATA), *own.stored.files(TEST)], only_paths([*plan.data, *plan.test])
    alike = (own.record.task, own.record.settings, own.record.experiment) == (plan.task, plan.settings, experiment)
    return (
        alike
        and (own.job and own.job.plan.init) == plan.init
        and ((own.job.plan.using, own.job.plan.teacher) if own.job else ({}, None)) == (plan.using, plan.teacher)
        and len(files) == len(asked)
        and all(map(filecmp.cmp, files, asked))
    )


def submit(
    visit: Visit, plans: list[tuple[Plan, Message]], teacher: str, experiment: str = "", init: str = ""
) -> list[str]:
    """Each run gets its place in the store, with a copy of its data, before it is queued.

    `teacher` names the model of those plans that have one.
    """
    site, started = visit.site, []
    with site.shelving:
        going = [own for own in visit.own_models() if own.going]
        if same := [own for plan, _ in plans for own in going if is_run_of(own, plan, experiment)]:
            return watching(visit, same[0])  # the button was pressed twice
        visit.check_room(new_models=len(plans), runs=[plan for plan, _ in plans])
        for plan, title in plans:
            record = Record(0, title, 0, "", experiment, plan.task, plan.settings, app=str(app_folder()))
            with visit.shelf.adding(
                replace(record, parts=list(plan.using), teacher=teacher * bool(plan.teacher), init=init)
            ) as new:
                new.keep_files(DATA, only_paths(plan.data))
                new.keep_files(TEST, only_paths(plan.test))
            site.jobs.submit(visit.own(new.id).stored, visit.owner, visit.code, plan.teacher, plan.init)
            started.append(new.id)
    return started


def title_of(visit: Visit, plan: Plan) -> Message:
    """The task, its data and the changed settings; first those that tell it from the run before."""
    preset = chosen_preset(visit)
    earlier = [own.record.settings for own in visit.own_models() if own.record.task == plan.task][-1:]
    named = sorted(plan.changes(preset) - set(DATA_SETTINGS), key=list(SETTINGS).index)
    named.sort(key=lambda name: all(settings.get(name) == plan.settings[name] for settings in earlier))
    details = [path.name for path in plan.data if not plan.own_task] + [f"preset={preset}"] * (preset != "default")
    details += [f"init={plan.init.start.name}"] if plan.init else []
    details += [f"teacher={plan.teacher.name}"] if plan.teacher else []
    details += [f"{name}={own.file}" for name, own in plan.using.items()]
    details += [f"{name}={plan.settings[name]}" for name in named]
    values = {"task": plan.own_task or Message(f"task.{plan.task}"), "details": ", ".join(details)}
    return Message("run.title_with" if details else "run.title", values)


@action
def start_run(visit: Visit, _: Any = None) -> Reply:
    plan = chosen_plan(visit)
    if not plan.data and plan.task in ("pairs", "recordings"):
        raise ExplorerError("error.upload_first")
    if plan.task == OWN_TASK.name:
        plan = replace(plan, data=(own_task.pairs_file(visit).path,))
    run = submit(visit, [(plan, title_of(visit, plan))], chosen_teacher(visit), init=chosen_start(visit))[0]
    return Reply(set={"train.watch": [run], "train.awaiting": run}, reveal="#runs-panel")


@action
def start_experiment(visit: Visit, name: str) -> Reply:
    plans = EXPERIMENTS[name].plans()
    titled = [(plan, Message(f"experiment.{name}.{side}")) for side, plan in zip("ab", plans, strict=True)]
    runs = submit(visit, titled, EXPERIMENTS[name].teacher, name)
    return Reply(set={"train.watch": runs, "train.awaiting": None, "tab": "train"}, reveal="#runs-panel")
