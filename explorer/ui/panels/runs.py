"""A run on the Train tab, as it goes: curves, samples and a cross-attention map."""

from typing import Any

from explorer.inference.replay import Head
from explorer.messages import ExplorerError, Message
from explorer.storage.checkpoint import History
from explorer.training.experiments import EXPERIMENTS
from explorer.ui.panels.registry import action, panel
from explorer.ui.scene import NEW_MODEL
from explorer.ui.state.choices import init_named
from explorer.ui.state.own_models import OwnModel
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.views.nodes import Node, h, table
from explorer.views.plots import accuracy_figure, figure_card, loss_figure, overlay_figures
from explorer.views.still import head_name

OTHERS_SHOWN = 8


def duration(seconds: float) -> Message:
    unit, size = ("hours", 3600) if seconds > 5400 else ("minutes", 60) if seconds > 90 else ("seconds", 1)
    return Message(f"time.{unit}", {"count": seconds / size})


@panel("train.watch", "train.awaiting", "tab", "changes", always=True)
def runs(visit: Visit) -> Reply:
    """The runs on show, and those that still go on or need a look. "Your models" has a card for every run."""
    say, choice, own = visit.say, visit.scene.train, visit.own_models()
    watched = [run for name in choice.watch for run in own if run.id == name and run.record.task]
    since = min((run.record.created for run in watched), default=float("inf"))
    others = [
        run
        for run in own
        if run.id not in choice.watch
        and (run.going or run.status == "interrupted" or run.report.get("ended", 0) > since)
    ]
    nodes = [status_card(visit, run) for run in others[-OTHERS_SHOWN:]]
    cards = [status_card(visit, run) for run in watched]
    if len(watched) == 2:
        nodes += [*experiment_cards(visit, watched), *cards]
    elif watched:
        nodes += [*cards, *dashboard(visit, watched[0])]
    nodes += [
        h("span", hidden=True, ticket=it, key=it) for run in own if run.going and (it := run.report.get("ticket"))
    ]
    if parts := sorted({name for run in watched for name in run.record.parts}):
        nodes.append(h("span", hidden=True, data_stamp=say("code.replaced", names=", ".join(parts))))
    reply = Reply(nodes, again=400 * any(run.going for run in own))
    reply.held = str(hash(tuple((run.id, run.record.name, run.report.get("ended")) for run in own if not run.going)))
    for run in (run for run in own if run.id == choice.awaiting and run.path):
        if visit.scene.tab == "train":
            reply.set = NEW_MODEL | {"model": run.id}
        else:  # the user is busy with something else
            reply.set, reply.notice = {"train.awaiting": None}, say("run.ready", name=run.title(say))
    return reply


def timed_out(visit: Visit, run: OwnModel) -> bool:
    used = run.report.get("progress", {}).get("seconds", 0) + run.report.get("preparing", 0)
    return run.status == "stopped" and used > visit.site.limits.seconds


def status_text(visit: Visit, run: OwnModel) -> Message:
    report, progress = run.report, run.report.get("progress", {})
    if run.status == "failed":
        return Message.from_json(report["error"])
    if run.status == "interrupted" and not run.path:
        return Message("run.not_begun")
    if not run.job or run.status != "running":
        values = {"step": report.get("step", 0), "time": duration(progress.get("seconds", 0))}
        return Message("run.timed_out" if timed_out(visit, run) else f"run.{run.status}", values)
    if run.stored in run.job.leaving:
        return Message("run.stopping")
    ahead, wait = visit.site.jobs.place(run.job)
    if ahead:
        return Message("run.queued", {"ahead": ahead, "wait": duration(wait)})
    if progress:
        left = visit.site.jobs.seconds_left(run.job)
        return Message(
            "run.going" if left >= progress["seconds_left"] else "run.going_to_limit",
            {**progress, "left": duration(left)},
        )
    if download := report.get("download"):
        return Message("wait.download", {"name": download[0], "share": download[1] / download[2] if download[2] else 0})
    return Message("run.preparing")


def status_line(visit: Visit, run: OwnModel) -> Node:
    return h(f"span.grows.{'error' * (run.status in ('failed', 'diverged'))}", visit.say(status_text(visit, run)))


def scores_line(visit: Visit, run: OwnModel) -> str:
    say = visit.say
    scores = [
        f"{say('decoder.' + score['decoder'])}{', ' + score['group'] if score['group'] else ''}: "
        + ", ".join(say(f"metric.{name}.value", value=value) for name, value in score["metrics"].items())
        + say("run.score_count", count=score["count"])
        for score in run.report.get("scores", [])
    ]
    return f"{say('run.scores')} {' · '.join(scores)}" if scores else ""


def continue_button(visit: Visit, run: OwnModel, selector: str) -> Node | None:
    if run.status in ("interrupted", "stopped", "failed") and run.stored.can_go_on and not timed_out(visit, run):
        return h(selector, visit.say("run.continue" if run.path else "run.retry"), act="continue_run", args=run.id)
    return None


def status_card(visit: Visit, run: OwnModel) -> Node:
    say, report = visit.say, run.report
    progress, stopping = report.get("progress", {}), bool(run.job and run.stored in run.job.leaving)
    buttons = [
        run.status == "running" and h("button", say("run.stop"), act="stop_run", args=run.id, disabled=stopping),
        continue_button(visit, run, "button"),
    ]
    if run.path:
        opening = {"model": run.id, "also": NEW_MODEL}
        buttons += [
            h("button.primary", say("run.open"), act="step_through", args=opening),
            h("button", say("models.download"), act="download_model", args=run.id),
        ]
    facts: list[Any] = [
        report.get("device"),
        progress and say("run.speed", **progress),
        run.going and report.get("shared") and say("run.shared"),
        report.get("without_gpu") and say("run.without_gpu"),
    ]
    step = progress.get("step", 0) if run.going else report.get("step", 0)
    return h(
        "div.card.run",
        h("div.wraps", h("h2", run.title(say)), status_line(visit, run), buttons),
        h("progress", max=steps_of(run), value=str(step), aria_label=say("curve.step")),
        h("p.hint", " · ".join(filter(None, facts))),
        (scores := scores_line(visit, run)) and h("p.hint", scores),
        (h("p.note.mild", say(Message.from_json(note))) for note in report.get("notes", ())),
        memorised(run) and h("p.note", say("run.memorised")),
        report.get("unsaved") and h("p.note.error", say("run.unsaved")),
        bool(run.path) and not visit.site.store.lasts and h("p.note.mild", say("models.fleeting")),
        data_status=run.status,
        key=run.id,
    )


def steps_of(run: OwnModel) -> int:
    """Where the steps follow the data, they are known once the run has read it."""
    return int(run.record.settings["steps"] or run.report.get("steps", 1))


def memorised(run: OwnModel) -> bool:
    """It has learned the user's training examples by heart, and little else."""
    scores, history = run.report.get("scores"), run.history
    if run.record.task != "pairs" or not (scores and history.losses):
        return False
    return history.final_loss < 0.05 and scores[0]["metrics"]["exact"] < 50


def dashboard(visit: Visit, run: OwnModel) -> list[Node]:
    say, report, steps, nat = visit.say, run.report, steps_of(run), run.record.settings["nat"]
    if "samples" not in report:
        return []
    history, rows = run.history, []
    for source, answers, *outputs in report["samples"]:
        marks = [
            h("span.right" if text in answers else "span", text[:160] or "∅", " ✓" * (text in answers))
            for text in outputs
        ]
        rows.append([source or say("page.recording"), " / ".join(answers[:3]), *marks])
    header = [say(key) for key in ("sample.source", "sample.answer", "curve.ar", "curve.nat")][: len(rows[0])]
    accuracy = accuracy_figure(history, steps, nat, report["metric"], say)
    forming = h("small", say("run.forming"))
    return [
        h(
            "div.grid",
            figure_card(say("run.losses"), say, figure=loss_figure(history, steps, nat, say), height=250),
            figure_card(say("run.accuracy", count=report["checked"]), say, figure=accuracy, height=250),
            figure_card(head_name(Head(*report["head"]), say), say, forming, heatmap=report["heatmap"], height=232),
            data_about=run.title(say),
        ),
        h("div.card#samples", table([header, *rows])),
    ]


def overlay_cards(visit: Visit, histories: list[tuple[str, History]], nat: bool = False) -> Node:
    titles = [f"run.overlay_{'nat_' * nat}{what}" for what in ("loss", "score")]
    figures = overlay_figures(histories, visit.say, nat)
    return h(
        "div.grid.wide",
        (
            figure_card(visit.say(title), visit.say, figure=drawn, height=260)
            for title, drawn in zip(titles, figures, strict=True)
        ),
    )


def verdict(visit: Visit, run: OwnModel, nat: bool) -> str:
    score, name = run.report["scores"][int(nat)], run.name(visit.say)
    values = {"name": name, "exact": score["metrics"]["exact"], "count": score["count"], "step": run.report["step"]}
    if run.status == "diverged":
        return visit.say("experiment.diverged", **values)
    if nat:
        return visit.say("experiment.measured_nat", greedy=run.report["scores"][0]["metrics"]["exact"], **values)
    return visit.say("experiment.measured", loss=run.history.final_loss, **values)


def experiment_cards(visit: Visit, pair: list[OwnModel]) -> list[Node]:
    """The verdict is what these two runs measured, whatever that was, and only if both ran their course."""
    say, name = visit.say, pair[0].record.experiment
    nat = name in EXPERIMENTS and EXPERIMENTS[name].nat
    if all(run.status in ("finished", "diverged") for run in pair):
        outcome = [h("p", h("b", verdict(visit, run, nat))) for run in pair]
    else:
        outcome = [] if any(run.going for run in pair) else [h("p.note.mild", say("experiment.no_verdict"))]
    curves = overlay_cards(visit, [(run.title(say), run.history) for run in pair], nat)
    if not name:
        return [curves]
    return [
        h("div.card#verdict", h("h3", say(f"experiment.{name}")), h("p", say(f"experiment.{name}.text")), outcome),
        curves,
    ]


def watching(visit: Visit, run: OwnModel) -> list[str]:
    """A run of an experiment is shown with its partner."""
    numbers = (run.record.number - 1, run.record.number + 1)
    side = run.record.title.key.rpartition(".")[2]
    wanted = numbers[side == "a"] if run.record.experiment else None
    same = [own for own in visit.own_models() if own.record.experiment == run.record.experiment]
    return [own.id for own in same if own.id == run.id or own.record.number == wanted]


@action
def stop_run(visit: Visit, name: str) -> Reply:
    """A run that never began leaves nothing behind."""
    run = visit.own(name)
    if not visit.site.jobs.stop(run.stored) and run.stored.model is None:
        visit.shelf.remove(run.stored)
    return Reply()


@action
def continue_run(visit: Visit, name: str) -> Reply:
    with visit.site.shelving:
        run = visit.own(name)
        if not run.going:
            if not run.stored.can_go_on:
                raise ExplorerError("error.run_ended")
            visit.check_room(new_models=0, runs=[run.stored.plan()])
            visit.site.jobs.forget(run.stored)
            init = None if run.stored.model else init_named(visit, run.record.init)
            visit.site.jobs.submit(run.stored, visit.owner, visit.code, visit.teacher(run.record.teacher), init)
    leaving = NEW_MODEL | {"model": None} if name == visit.model_name else {}  # it is about to change
    awaiting = None if run.record.experiment else name
    return Reply(set=leaving | {"train.watch": watching(visit, run), "train.awaiting": awaiting})
