"""The model card: data and credit, the command, and the measured scores."""

import hashlib
from collections.abc import Sequence

from explorer.messages import Voice, catalogue, say
from explorer.storage.checkpoint import Checkpoint, Score


def score_table(scores: Sequence[Score], say: Voice = say) -> list[list[str]]:
    """A header row, then a row for each score."""
    first, grouped = scores[0], any(score.group for score in scores)

    def cells(score: Score) -> dict[str, str]:
        (name, value), *others = score.metrics.items()
        found = {"table.decoder": score.decoder} | ({"table.group": score.group} if grouped else {})
        found |= {"table.count" if score.held_out else "table.count_unsure": str(score.count)}
        found |= {f"metric.{name}": f"{value:.1f}"}
        if score.interval:
            found["table.interval"] = "{:.1f} – {:.1f}".format(*score.interval)
        found |= {f"metric.{name}": f"{value:.1f}" for name, value in others}
        found |= {"table.passes": f"{score.passes:.1f}", "table.repeats": f"{score.repeats:.1f}"}
        return found | ({} if score.milliseconds is None else {"table.time": f"{score.milliseconds:.1f}"})

    return [[say(key) for key in cells(first)], *(list(cells(score).values()) for score in scores)]


def markdown(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def stamped(card: str) -> str:
    """With a last line by which the card can be told from one that someone has edited."""
    return f"{card}\n<!-- seq2seq-explorer {hashlib.sha256(card.encode()).hexdigest()[:16]} -->\n"


def is_stamped(text: str) -> bool:
    return text == stamped(text.rpartition("\n<!--")[0])


def describe(checkpoint: Checkpoint) -> str:
    if not checkpoint.training:
        return ""
    training, network = checkpoint.training, checkpoint.engine.network
    about = f"about.{checkpoint.task}"
    credit = f"{training.split}.credit"
    sections = [
        "---\ntags:\n- seq2seq-explorer\n---",
        f"# {training.own_task or checkpoint.task}",
        say(about) if about in catalogue("en") else "",
        say("card.shape", **vars(network.config), size=sum(weight.numel() for weight in network.parameters())),
        "## " + say("card.data"),
        *(say(key) for key in (credit, training.split) if key in catalogue("en")),
        say("card.augmented") if training.settings.get("augment") and checkpoint.task.startswith("translate") else "",
        "## " + say("card.training"),
        f"```sh\n{training.command}\n```",
        say(f"card.{training.status}", step=training.step, seconds=training.seconds, device=training.device),
        say("card.init", name=training.start.name) if training.start else "",
        say("card.teacher") if training.teacher else "",
        say("card.own_parts", names=", ".join(training.own_parts)) if training.own_parts else "",
    ]
    if checkpoint.scores:
        sections += ["## " + say("card.scores"), say("card.scores_method"), markdown(score_table(checkpoint.scores))]
    if checkpoint.scores and training.start and training.start.scores:
        sections += [say("card.before"), markdown(score_table(training.start.scores))]
    return "\n\n".join(filter(None, sections)) + "\n"
