"""A stop of the Inside tab: one training step on a small model, from the loss to the changed prediction."""

from torch import Tensor

from explorer.inference.options import blaming
from explorer.messages import ExplorerError, Voice
from explorer.training.one_step import NUDGE, OneStep
from explorer.ui.panels.registry import panel
from explorer.ui.scene import NEW_MODEL
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.views.inside.equations import PRINTED_WIDTH, Board, board_card
from explorer.views.nodes import Node, h, percent, select, table

LARGEST = 300_000  # weights
UNLEARNED = 1.0  # the stop opens on the snapshot at which the loss was about this, and much was still to learn
RATES = (0.01, 0.03, 0.1, 0.3, 1.0)
LETTERS = {"query": "W_Q", "key": "W_K", "value": "W_V", "output": "W_O", "expand": "W₁", "contract": "W₂"}
SUBLAYERS = {
    "self_attention": "player.picture_self",
    "cross_attention": "player.cross",
    "feed_forward": "stop.feed_forward",
}


def labelled(label: str, control: Node) -> Node:
    return h("label.field", h("span", label), control)


@panel("learning", traced=True, decodes=True)
def learning(visit: Visit) -> Reply:
    say, checkpoint, chosen = visit.say, visit.checkpoint, visit.scene.learning
    processor, network = checkpoint.engine.processor, checkpoint.engine.network
    if processor.audio or network.config.size(len(processor.tokenizer)) > LARGEST or visit.parts:
        offer = "blackboard" in visit.site.bundled and not visit.parts
        switch = offer and h("button.primary", say("task.blackboard"), set=NEW_MODEL | {"model": "blackboard"})
        return Reply([h("p", say("learning.built_in" if visit.parts else "learning.too_large")), h("p", switch)])
    final = checkpoint.training.step if checkpoint.training else 0
    stages = {step: say("snapshots.step", step=step, steps=final) for step in checkpoint.snapshots}
    unlearned = [step for step, loss, *_ in checkpoint.history.losses if loss > UNLEARNED]
    usual = min([*stages, final], key=lambda step: abs(step - max(unlearned, default=0)))
    stage = chosen.snapshot if chosen.snapshot in (*stages, final) else usual
    trace = visit.maps("greedy", {}, (), None, built_in=True).trace
    answer = trace.text if chosen.answer is None else chosen.answer
    controls = h(
        "div.wraps",
        labelled(say("player.picture_answer"), h("input", value=answer, bind="learning.answer")),
        labelled(
            say("learning.stage"),
            select(say("learning.stage"), "learning.snapshot", stages | {final: say("learning.final")}, stage),
        ),
        labelled(
            say("setting.learning_rate"),
            select(
                say("setting.learning_rate"),
                "learning.rate",
                {f"{rate:g}": f"{rate:g}" for rate in RATES},
                f"{chosen.rate:g}",
            ),
        ),
    )
    try:
        with blaming(say("player.picture_answer")):
            tokens = processor.split(answer).ids if answer.strip() else []
    except ExplorerError as error:
        return Reply([h("p", say("learning.text")), controls, h("p.note.error", say(error.message))])
    step = OneStep(visit.built_in_engine(stage if stage in stages else None), trace.source.values, tokens, chosen.rate)
    return Reply(
        [
            h("p", say("learning.text")),
            controls,
            board_card(say("learning.loss"), predictions(step, step.before, "before", say)),
            *gradient_cards(visit, step),
            board_card(
                say("learning.after"), predictions(step, step.after, "after", say), h("p.hint", say("learning.real"))
            ),
        ]
    )


def predictions(step: OneStep, log_probabilities: Tensor, name: str, say: Voice) -> list[Node]:
    tokenizer, losses = step.engine.processor.tokenizer, step.losses(log_probabilities)
    best, tokens = log_probabilities.exp().max(dim=-1)
    rows = [
        [say("player.reads"), *tokenizer.labels(step.read)],
        [say("lane.answer"), *tokenizer.labels(step.answers)],
        [
            say("player.top"),
            *(
                f"{label} {percent(p)}"
                for label, p in zip(tokenizer.labels(tokens.tolist()), best.tolist(), strict=True)
            ),
        ],
        [say("learning.chance"), *(f"{p:.3f}" for p in (-losses).exp().tolist())],
        [say("learning.slot_loss"), *(f"{abs(loss):.3f}" for loss in losses.tolist())],
    ]
    total = " + ".join(rows[-1][1:])
    return [
        table(rows, "table.numbers"),
        h(f"p.formula#loss-{name}", f"L = ({total}) / {len(losses)} = {losses.mean():.3f}"),
    ]


def matrix_name(name: str, say: Voice) -> str:
    side, layer, sublayer, part, _ = name.split(".")
    where = f"{say(f'inside.{side}')}, {say('player.layer', number=int(layer) + 1)}"
    return f"{where}, {say(SUBLAYERS[sublayer])}: {LETTERS[part]}"


def gradient_cards(visit: Visit, step: OneStep) -> list[Node]:
    """Matrices are shown as the other stops have them, which is the transpose of how torch stores them."""
    say, chosen = visit.say, visit.scene.learning
    names = {
        name: matrix_name(name, say)
        for name in step.weights
        if name.endswith(".weight") and name.count(".") == 4 and name.split(".")[3] in LETTERS
    }
    name = chosen.matrix if chosen.matrix in names else next(it for it in names if "cross_attention.value" in it)
    board = Board(printed=step.network.config.width <= PRINTED_WIDTH)
    weight, gradient, updated = (it[name].detach().T for it in (step.weights, step.gradients, step.updated))
    shown = [board.matrix(*entry) for entry in (("W", weight), ("∂L/∂W", gradient), ("W′", updated))]
    sizes = len(shown[0]["rows"]), len(shown[0]["columns"])
    steepest = divmod(int(gradient[: sizes[0], : sizes[1]].abs().argmax()), sizes[1])
    row, column = (min(at, size - 1) for at, size in zip(chosen.cell or steepest, sizes, strict=True))
    up, down = step.nudged_losses(name, (column, row))
    pickers = (
        labelled(
            say(key),
            select(
                say(key),
                f"learning.cell.{part}",
                {n: str(n + 1) for n in range(sizes[part])},
                at,
                also={"learning.cell": [row, column]},
            ),
        )
        for part, (key, at) in enumerate((("learning.row", row), ("learning.column", column)))
    )
    slope = f"({up:.5f} − {down:.5f}) / {2 * NUDGE:g} = {(up - down) / (2 * NUDGE):.3f}"
    rate = f"{step.rate:g}"
    return [
        board_card(
            say("learning.gradient"),
            h(
                "div.wraps",
                select(say("learning.matrix"), "learning.matrix", names, name, also={"learning.cell": None}),
                pickers,
            ),
            h("p.formula#gradient", f"w = {weight[row, column]:.3f},   ∂L/∂w = {gradient[row, column]:.3f}"),
            h("p", say("learning.nudge", nudge=NUDGE)),
            h("p.formula#slope", slope),
        ),
        board_card(
            say("learning.update"),
            board.equation(
                [shown[0], f"− {rate} ×", shown[1], "=", shown[2]], "cell", f"{{0}} − {rate} × {{1}}", (row, column)
            ),
        ),
    ]
