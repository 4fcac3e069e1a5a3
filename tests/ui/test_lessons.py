"""Goes through every lesson as a student would, and holds each claim against the models."""

import numpy as np
import pytest

import explorer
from explorer.analysis.inspected import Inspected
from explorer.inference.replay import Head
from explorer.training.experiments import EXPERIMENTS
from explorer.ui.lessons.files import FOLDER, TOUR, read_lessons
from explorer.ui.scene import Scene
from explorer.ui.state.visit import Visit
from explorer.views.heads import describe_heads
from tests.helpers import text_of, walk

LESSONS = read_lessons()


def check_experiment(claim):
    """Only the runs that the claim speaks of are made."""
    experiment, runs = EXPERIMENTS[claim.pop("experiment")], []
    for name, plan in zip(("first", "second"), experiment.plans(), strict=True):
        above, below = claim.pop(f"{name}_above", -1), claim.pop(f"{name}_below", 101)
        if (above, below) != (-1, 101):
            teacher = plan.teacher and plan.teacher.path
            runs.append(explorer.train(plan.task, teacher=teacher, device="cpu", **plan.settings).checkpoint)
            assert above < runs[-1].scores[experiment.nat].metrics["exact"] < below
    if len(runs) == 2:
        assert (runs[1].history.final_loss < runs[0].history.final_loss) == bool(claim.pop("second_loss_lower", False))


def check(claim, visit):
    if "experiment" in claim:
        check_experiment(claim)
    maps = visit.lane(claim.pop("lane", 0)).maps
    trace, slots = maps.trace, maps.trace.pick()[1]

    def pattern(head):
        (found,) = describe_heads(maps.sheets([head]), head.kind, "" if trace.source.clip else "end")
        return found.key.removeprefix("head.")

    def same_vector(name, first, second):
        vectors = trace.replay.encoder(name)[name][0]
        return vectors[first].equal(vectors[second])

    def looks(written, key):
        chosen = visit.scene.heads.get("cross")
        sheet = maps.sheet(Head("cross", *chosen) if chosen else maps.most_telling("cross"))
        return trace.source.tokens.labels[sheet[trace.tokens.index(written)].argmax()] == key

    def needs_only(slot, positions):
        """Without one of these the token's probability is below 1%; without any other it stays above 95%."""
        left = slots[slot].probability * np.exp(-Inspected(**vars(trace)).attribution("occlusion", slot=slot))
        return (left[positions] < 0.01).all() and (np.delete(left, positions) > 0.95).all()

    def swaps_at(slot, other, positions):
        second = visit.engine(None).encode(visit.processor.read(visit.scene.why.second))
        found = Inspected(**vars(trace)).patching(visit.engine(None).decode(second, "greedy", {}), slot)
        swapping = [np.flatnonzero(row > 0.5).tolist() for row in found.encoder]
        return found.other == other and swapping[: len(positions)] == positions

    holds = {
        "needs_only": lambda given: needs_only(*given),
        "swaps_at": lambda given: swaps_at(*given),
        "weight_above": lambda given: (
            maps.sheet(Head("cross", *visit.scene.heads["cross"]))[given[0], given[1]] > float(given[2])
        ),
        "output": lambda text: trace.text == str(text),
        "output_at": lambda given: trace.tokens[given[0]] == str(given[1]),
        "among": lambda texts: trace.text in map(str, texts),
        "not_among": lambda texts: trace.text not in map(str, texts),
        "passes": lambda count: trace.passes == count,
        "tokens": lambda count: len(trace.tokens) == count,
        "nat_below": lambda exact: (
            {it.decoder: it.metrics["exact"] for it in visit.checkpoint.scores}["nat-length"] < exact
        ),
        "bands": lambda count: trace.source.values.size(1) == count,
        "masked": lambda masked: np.triu(trace.attention("decoder"), 1).any() == (masked == "false"),
        "config": lambda wanted: wanted.items() <= vars(maps.config).items(),
        "loss_below": lambda limit: sum(slot.loss for slot in slots) < float(limit),
        "worst_slot": lambda place: np.argmax([slot.loss for slot in slots]) == place,
        "unsure_slot": lambda place: slots[place].probability < 0.7,
        "same_vector": lambda given: same_vector(*given),
        "other_vector": lambda given: not same_vector(*given),
        "looks": lambda given: looks(*given),
        "shown_head": lambda given: pattern(maps.most_telling(given[0])) == given[1],
        "has_head": lambda given: given[1] in map(pattern, maps.heads((given[0],), means=False)),
        "patterns_at_least": lambda given: len(set(map(pattern, maps.heads((given[0],), means=False)))) >= given[1],
    }
    for name, value in claim.items():
        assert holds[name](value), (name, value, trace.text)


@pytest.mark.parametrize("name", LESSONS)
def test_every_step_runs_and_every_claim_holds(visitor, name):
    page, lesson = visitor(sidebar="lessons"), LESSONS[name]
    assert name == TOUR or {"predict", "try", "check"} <= {step.kind for step in lesson.steps}
    offers = walk(page.ask("header" if name == TOUR else "sidebar").nodes)
    page.set(next(node[1]["set"] for node in offers if node[1].get("set", {}).get("lesson") == name))
    for index, step in enumerate(lesson.steps):
        assert page.scene["lesson_step"] == index and (step.claims or step.kind != "check")
        assert all(text.keys() == {"en", "zh"} for text in (lesson.title, step.text, *step.choices))
        step.check()
        assert not page.ask("trace").error
        if page.scene["tab"] == "inside":
            pressed = [
                node[1]["set"] for node in walk(page.ask("inside").nodes) if node[1].get("aria-pressed") == "true"
            ]
            assert {"inside.stop": page.scene["inside"]["stop"]} in pressed
        for claim in step.claims:
            check(dict(claim), Visit(page.site, page.secret, Scene(**page.scene)))
        page.set({"answer": step.answer} if step.answer else {})
        nodes = page.ask("sidebar").nodes
        assert ("You predicted it" in text_of(nodes)) == (step.kind == "check")
        page.set([node[1]["set"] for node in walk(nodes) if "set" in node[1]][-1])
    assert page.scene["lesson"] is None


def test_a_teachers_folder_adds_and_replaces_lessons(tmp_path):
    (tmp_path / "06-cross-attention.yaml").write_text(
        (FOLDER / "06-cross-attention.yaml").read_text("utf-8").replace("en: Cross-attention\n", "en: Mine\n"), "utf-16"
    )
    steps = (
        "steps:\r\n- kind: predict\r\n  text: Bond?\r\n  choices: [yes, no]\r\n  answer: 2\r\n"
        "  show: {source: 007, off: [[cross, 0, 1]]}\r\n"
    )
    (tmp_path / "99-own.YML").write_text(f"title: 2027\r\n{steps}", "utf-8-sig")
    lessons = read_lessons(tmp_path)
    step = lessons["99-own"].steps[0]
    assert len(lessons) == len(LESSONS) + 1 and lessons["06-cross-attention"].title["en"] == "Mine"
    assert (step.choices, step.show.source, step.show.off) == (["yes", "no"], "007", [("cross", 0, 1)])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("title: [a\nsteps: b", ["Line 2"]),
        ("title: A", ["“steps” is missing"]),
        ("{kind: read, txt: B}", ["step 2", "“txt”", "text, show"]),
        ("{kind: reed, text: B}", ["step 2", "“reed”", "read, predict"]),
        ("{kind: predict, text: B}", ["step 2", "answer"]),
        ("{kind: read, text: B, point: lane3}", ["“lane3”", "lane1, lane2"]),
        ("{kind: read, text: {cn: B}}", ["“cn”", "en, zh"]),
        ("{model: sorting}", ["step 2", "“sorting”", "sort, add"]),
        ("{lanes: [{decoder: beem}, {}]}", ["“beem”", "greedy, beam"]),
        ("{lanes: [{decoder: beam, options: {widht: 2}}, {}]}", ["“widht”", "width, length_penalty"]),
        ("{lanes: [{decoder: beam, width: 2}, {}]}", ["“width”", "decoder, options"]),
        ("{lanes: [{decoder: beam}]}", ["“lanes” has too few"]),
        ("{inside: {stop: encoder.atention}}", ["“encoder.atention”", "encoder.self.attention"]),
        ("{model: sort, heads: {cross: [0, 4]}}", ["head", "“4”", "0, 1, 2, 3"]),
        ("{model: sort, off: [[cross, 2, 0]]}", ["layer", "“2”", "0, 1"]),
        ("{model: sort, source: abc}", ["“a”"]),
        ("{step: many}", ["“step”", "“many”"]),
    ],
)
def test_a_mistake_in_a_lesson_is_named_with_its_file_step_word_and_choices(tmp_path, content, words):
    step = content if "kind" in content else f"{{kind: read, text: B, show: {content}}}"
    (tmp_path / "mine.yaml").write_text(
        content if "title" in content else f"title: A\nsteps: [{{kind: read, text: B}}, {step}]"
    )
    with pytest.raises(explorer.ExplorerError) as caught:
        read_lessons(tmp_path)
    assert all(word in str(caught.value) for word in ["mine.yaml", *words]), caught.value


def test_a_lesson_written_for_the_first_release_still_works(tmp_path):
    show = "{model: reverse, source: 1234, lanes: [{decoder: greedy, hand: {prefix: '9'}}, {}]}"
    (tmp_path / "mine.yaml").write_text(f"title: A\nsteps: [{{kind: read, text: B, point: moment, show: {show}}}]")
    assert read_lessons(tmp_path)["mine"].steps[0].show.lanes[0].per_input["prefix"] == "9"


def test_a_lesson_shows_only_its_own_experiment_and_offers_it_until_it_has_run(visitor):
    page = visitor(sidebar="lessons", lesson="05-look-ahead-mask", lesson_step=1)
    page.set({"train.watch": ["own-other", "own-runs"]})
    for _ in range(2):
        page.set(list(walk(page.ask("sidebar").nodes))[-1][1]["set"])
    assert page.scene["train"]["watch"] == []
    assert [
        node[1]["args"] for node in walk(page.ask("sidebar").nodes) if node[1].get("act") == "start_experiment"
    ] == ["mask"]


def test_options_that_the_page_passes_over_are_passed_over_in_a_lesson(tmp_path):
    lanes = "[{decoder: beam, options: {width: null}}, {decoder: greedy, options: {width: 3}}]"
    (tmp_path / "mine.yaml").write_text(f"title: A\nsteps: [{{kind: read, text: B, show: {{lanes: {lanes}}}}}]")
    assert read_lessons(tmp_path)["mine"].title == "A"
