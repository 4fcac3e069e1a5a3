"""A run on the Train tab, as it goes: curves, samples and a cross-attention map."""

from typing import Any

from explorer.decoding.replay import Head
from explorer.messages import Message
from explorer.storage.checkpoint import History
from explorer.ui.jobs import Job
from explorer.ui.scene import NEW_MODEL
from explorer.ui.visit import Reply, Visit
from explorer.ui.visitors import Owned
from explorer.views.nodes import Node, h, table
from explorer.views.plots import accuracy_figure, figure_card, loss_figure, overlay_figures
from explorer.views.still import head_name


def duration(seconds: float) -> Message:
    unit, size = ("hours", 3600) if seconds > 5400 else ("minutes", 60) if seconds > 90 else ("seconds", 1)
    return Message(f"time.{unit}", {"count": seconds / size})


def history_of(job: Job) -> History:
    return History(**job.report.get("history", {}))


def runs(visit: Visit, _: Any = None) -> Reply:
    say, choice = visit.say, visit.scene.train
    watched = [(run, run.job) for name in choice.watch if (run := visit.visitor.models.get(name)) and run.job]
    own = [(run, run.job) for run in list(visit.visitor.models.values()) if run.job]
    unfinished = [(run, job) for run, job in own if "status" not in job.report]  # read first: one may end meanwhile
    nodes = [status_card(visit, run, job) for run, job in unfinished if run.id not in choice.watch]
    cards = [status_card(visit, run, job) for run, job in watched]
    if len(watched) == 2:
        nodes += [*experiment_cards(visit, watched), *cards]
    elif watched:
        nodes += [*cards, *dashboard(visit, watched[0][1])]
    ended = {"ended": len(own) - len(unfinished)}
    reply = Reply(nodes or [h("p.card.hint", say("run.none"))], again=400 if unfinished else 0, data=ended)
    awaited = visit.visitor.models.get(choice.awaiting or "")
    if awaited and awaited.path:
        reply.set = NEW_MODEL | {"model": awaited.id, "train.awaiting": None}
    return reply


def status_text(visit: Visit, job: Job) -> Message:
    report, (ahead, wait) = job.report, visit.site.jobs.place(job)
    if "error" in report:
        return Message(*report["error"])
    if status := report.get("status"):
        timed_out = status == "stopped" and report["progress"]["seconds"] > visit.site.limits.seconds
        time = duration(report.get("progress", {}).get("seconds", 0))
        return Message("run.timed_out" if timed_out else f"run.{status}", {"step": report["step"], "time": time})
    if ahead:
        return Message("run.queued", {"ahead": ahead, "wait": duration(wait)})
    if progress := report.get("progress"):
        return Message("run.going", {**progress, "left": duration(progress["seconds_left"])})
    if download := report.get("download"):
        return Message("wait.download", {"name": download[0], "share": download[1] / download[2] if download[2] else 0})
    return Message("run.preparing")


def status_card(visit: Visit, run: Owned, job: Job) -> Node:
    say, report = visit.say, job.report
    status, progress = report.get("status", "running"), report.get("progress", {})
    buttons = [h("button", say("run.stop"), act="stop_run", args=run.id)] if status == "running" else []
    if run.path:
        changes = (NEW_MODEL if run.id != visit.model_name else {}) | {"model": run.id, "tab": "decode"}
        buttons = [
            h("button.primary", say("run.open"), set=changes),
            h("button", say("models.download"), act="download_model", args=run.id),
        ]
    facts: list[Any] = [
        report.get("device"),
        progress and say("run.speed", **progress),
        job.joined > 1 and say("run.shared"),
    ]
    scores = [
        f"{say('decoder.' + score['decoder'])}{', ' + score['group'] if score['group'] else ''}: "
        + ", ".join(say(f"metric.{name}.value", value=value) for name, value in score["metrics"].items())
        for score in report.get("scores", [])
    ]
    return h(
        "div.card.run",
        h(
            "div.wraps",
            h("h2", visit.title(run)),
            h(f"span.grows.{'error' * (status in ('failed', 'diverged'))}", say(status_text(visit, job))),
            buttons,
        ),
        h(
            "progress",
            max=job.plan.recipe.steps,
            value=str(report.get("step", progress.get("step", 0))),
            aria_label=say("curve.step"),
        ),
        h("p.hint", " · ".join(filter(None, facts))),
        scores and h("p.hint", say("run.scores"), " ", " · ".join(scores)),
        memorised(job) and h("p.note", say("run.memorised")),
        data_status=status,
    )


def memorised(job: Job) -> bool:
    """It has learned the user's training examples by heart, and little else."""
    scores, history = job.report.get("scores"), history_of(job)
    if job.plan.task != "pairs" or not (scores and history.losses):
        return False
    return history.final_loss < 0.05 and scores[0]["metrics"]["exact"] < 50


def dashboard(visit: Visit, job: Job) -> list[Node]:
    say, report, recipe = visit.say, job.report, job.plan.recipe
    if "samples" not in report:
        return []
    history, rows = history_of(job), []
    for source, answers, *outputs in report["samples"]:
        marks = [
            h("span.right" if text in answers else "span", text[:160] or "∅", " ✓" * (text in answers))
            for text in outputs
        ]
        rows.append([source or say("page.recording"), " / ".join(answers[:3]), *marks])
    header = [say(key) for key in ("sample.source", "sample.answer", "curve.ar", "curve.nat")][: len(rows[0])]
    accuracy = accuracy_figure(history, recipe.steps, recipe.nat, report["metric"], say)
    forming = h("small", say("run.forming"))
    return [
        h(
            "div.grid",
            figure_card(say("run.losses"), say, figure=loss_figure(history, recipe.steps, recipe.nat, say), height=250),
            figure_card(say("run.accuracy", count=report["checked"]), say, figure=accuracy, height=250),
            figure_card(head_name(Head(*report["head"]), say), say, forming, heatmap=report["heatmap"], height=232),
        ),
        h("div.card#samples", table([header, *rows])),
    ]


def overlay_cards(visit: Visit, histories: list[tuple[str, History]]) -> Node:
    titles, figures = ("run.overlay_loss", "run.overlay_score"), overlay_figures(histories, visit.say)
    return h(
        "div.grid.wide",
        (
            figure_card(visit.say(title), visit.say, figure=drawn, height=260)
            for title, drawn in zip(titles, figures, strict=True)
        ),
    )


def experiment_cards(visit: Visit, pair: list[tuple[Owned, Job]]) -> list[Node]:
    """The caption gives what these two runs measured, whatever that was."""
    say, measured = visit.say, []
    for run, job in pair:
        if job.report.get("scores") and history_of(job).losses:
            score = job.report["scores"][0]
            measured.append(
                say(
                    "experiment.measured",
                    name=run.title,
                    loss=history_of(job).final_loss,
                    exact=score["metrics"]["exact"],
                    count=score["count"],
                )
            )
    name = pair[0][0].experiment
    caption = h(
        "div.card#verdict",
        h("h3", say(f"experiment.{name}")),
        h("p", say(f"experiment.{name}.text")),
        (h("p", h("b", text)) for text in measured),
    )
    return [*[caption] * bool(name), overlay_cards(visit, [(visit.title(run), history_of(job)) for run, job in pair])]


def stop_run(visit: Visit, name: str) -> Reply:
    if not visit.site.jobs.stop(visit.visitor.model(name)):
        del visit.visitor.models[name]
    return Reply()
