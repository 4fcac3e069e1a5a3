"""The side panel: lessons that drive the real tabs, or ways to share."""

from typing import Any

from explorer.exercises import EXERCISES
from explorer.exercises.starters import starter
from explorer.messages import ExplorerError
from explorer.ui.lessons.files import POINTS, TOUR, Lesson, LessonStep, Text
from explorer.ui.panels.registry import action, panel
from explorer.ui.panels.share import share
from explorer.ui.scene import NEW_SCENE
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import Pending
from explorer.views.nodes import Node, h


@panel("sidebar", "lesson", "lesson_step", "progress", "answer", "model", "clip", "train.watch", "changes", always=True)
def sidebar(visit: Visit) -> Reply:
    if visit.scene.sidebar == "share":
        try:
            return Reply(share(visit))
        except (Pending, ExplorerError) as waiting:
            return Reply([h("p", visit.say(waiting.message))], again=getattr(waiting, "again", 0))
    if visit.scene.sidebar is None:
        return Reply([])
    lesson = visit.site.lessons.get(visit.scene.lesson or "")
    return Reply(step_nodes(visit, lesson) if lesson else contents(visit))


def in_language(text: Text, visit: Visit) -> str:
    return text if isinstance(text, str) else text.get(visit.scene.language) or next(iter(text.values()))


def going_to(visit: Visit, name: str, lesson: Lesson, index: int, onward: bool = False) -> dict[str, Any]:
    """Going back restores what that step had in view, even if an earlier step set it."""
    shows = [step.show for step in lesson.steps[index if onward else 0 : index + 1] if step.show]
    shown = shows[-1].model_dump() | NEW_SCENE if shows else {}
    if experiment := experiment_at(lesson, index):  # another experiment's curves would pass for this one's
        shown["train.watch"] = runs_of(visit, experiment)
    return shown | {"lesson": name, "lesson_step": index}


def experiment_at(lesson: Lesson, index: int) -> str | None:
    """The step's own, or the one that it checks."""
    step = lesson.steps[index]
    return step.experiment or (lesson.steps[index - 1].experiment if index and step.kind == "check" else None)


def runs_of(visit: Visit, experiment: str) -> list[str]:
    return [run.id for run in visit.own_models() if run.record.experiment == experiment][-2:]


def entry(visit: Visit, name: str, lesson: Lesson) -> Node:
    """A lesson that was left half-way goes on from there."""
    reached, count = visit.scene.progress.get(name, 0), len(lesson.steps)
    done = name in visit.scene.progress and reached + 1 >= count
    opening = going_to(visit, name, lesson, 0 if done else reached) | {"answer": None}
    place = visit.say("lesson.done") if done else reached and visit.say("lesson.place", number=reached + 1, count=count)
    return h("li", h("button.case", in_language(lesson.title, visit), set=opening), place and h("small.reached", place))


def contents(visit: Visit) -> list[Node]:
    items = (entry(visit, name, lesson) for name, lesson in visit.site.lessons.items() if name != TOUR)
    return [h("h2", visit.say("sidebar.lessons")), h("p.hint", visit.say("lesson.intro")), h("ol", items)]


def step_nodes(visit: Visit, lesson: Lesson) -> list[Node]:
    say, name = visit.say, str(visit.scene.lesson)
    index = min(visit.scene.lesson_step, len(lesson.steps) - 1)
    step = lesson.steps[index]
    question = next(
        (earlier for earlier in reversed(lesson.steps[:index]) if earlier.kind in ("predict", "check")), None
    )
    choices = (
        h(
            "button.option",
            in_language(choice, visit),
            set={"answer": number},
            aria_pressed=str(number == visit.scene.answer).lower(),
        )
        for number, choice in enumerate(step.choices, start=1)
    )
    if index + 1 < len(lesson.steps):
        following = lesson.steps[index + 1]
        changes = going_to(visit, name, lesson, index + 1, onward=True)
        onward = h(
            "button.primary#lesson-next",
            say("lesson.next"),
            data_in_turn="next",
            set=changes | ({"answer": None} if following.kind == "predict" else {}),
        )
    else:
        onward = h("button.primary", say("lesson.finish"), set={"lesson": None})
    if name == TOUR and index + 1 == len(lesson.steps):
        onward[1]["set"]["sidebar"] = None
    earlier = going_to(visit, name, lesson, index - 1) if index else {"lesson": None}
    back = h("button", say("lesson.back"), set=earlier, data_in_turn="back")
    experiment = experiment_at(lesson, index)
    offered = step.experiment or (experiment and not runs_of(visit, experiment))
    body = h(
        "div.lesson",
        h("p.kind", say(f"lesson.{step.kind}"), " · ", say("lesson.place", number=index + 1, count=len(lesson.steps))),
        step.kind == "check" and question and question.choices and verdict(visit, question),
        (h("p", paragraph) for paragraph in in_language(step.text, visit).split("\n") if paragraph),
        choices,
        offered and h("button", say("lesson.experiment"), act="start_experiment", args=experiment),
        step.point and pointer(POINTS[step.point], f"{name} {index}"),
        aria_live="polite",
    )
    return [
        h("button.small", say("lesson.all"), set={"lesson": None}),
        h("h2", in_language(lesson.title, visit)),
        body,
        h("div.wraps", back, onward),
        *(exercise(visit, name) for name in lesson.exercises if index + 1 == len(lesson.steps)),
    ]


def exercise(visit: Visit, name: str) -> Node:
    say, file = visit.say, EXERCISES[name].file
    return h(
        "details.exercise",
        h("summary", say("exercise.offer", title=say(f"exercise.{name}"))),
        (h("p", paragraph) for paragraph in say(f"exercise.{name}.text").split("\n")),
        h("button", say("exercise.download"), act="download_starter", args=name),
        h("small", say("exercise.how", file=file)),
        key=name,
    )


@action
def download_starter(visit: Visit, name: str) -> Reply:
    path = visit.site.outgoing(EXERCISES[name].file)
    path.write_text(starter(EXERCISES[name]), "utf-8")
    return Reply(download=str(path))


def pointer(selector: str, key: str) -> Node:
    rule = f"{selector} {{ border-radius: 10px; outline: 4px solid #f0b400; outline-offset: 1px; }}"
    return h("div", h("style", rule), h("span", reveal=selector, key=key), hidden=True)


def verdict(visit: Visit, question: LessonStep) -> Node:
    assert question.answer
    given, right = visit.scene.answer, in_language(question.choices[question.answer - 1], visit)
    key = "lesson.right" if given == question.answer else "lesson.unanswered" if given is None else "lesson.wrong"
    return h("p.note.mild", visit.say(key, answer=right))
