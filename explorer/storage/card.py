"""The model card: data and credit, the command, and the measured scores."""

from collections.abc import Sequence

from explorer.messages import Voice, catalogue, say
from explorer.storage.checkpoint import Checkpoint, Score


def score_table(scores: Sequence[Score], say: Voice = say) -> list[list[str]]:
    """A header row, then a row for each score."""
    metrics, grouped = list(scores[0].metrics), any(score.group for score in scores)
    header = ["table.decoder", *["table.group"] * grouped, "table.count", *(f"metric.{name}" for name in metrics)]
    timed = scores[0].milliseconds is not None
    rows = [[say(key) for key in (*header, "table.passes", "table.repeats", *["table.time"] * timed)]]
    for score in scores:
        numbers = [
            *(score.metrics[name] for name in metrics),
            score.passes,
            score.repeats,
            *[score.milliseconds] * timed,
        ]
        rows.append([score.decoder, *[score.group] * grouped, str(score.count), *(f"{x:.1f}" for x in numbers)])
    return rows


def markdown(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def write_card(checkpoint: Checkpoint) -> str:
    if checkpoint.card or not checkpoint.training:
        return checkpoint.card
    training, network = checkpoint.training, checkpoint.engine.network
    about = f"about.{checkpoint.task}"
    credit = f"{training.split}.credit"
    sections = [
        "---\ntags:\n- seq2seq-explorer\n---",
        f"# {checkpoint.task}",
        say(about) if about in catalogue("en") else "",
        say("card.shape", **vars(network.config), size=sum(weight.numel() for weight in network.parameters())),
        "## " + say("card.data"),
        *(say(key) for key in (credit, training.split) if key in catalogue("en")),
        "## " + say("card.training"),
        f"```sh\n{training.command}\n```",
        say(f"card.{training.status}", step=training.step, seconds=training.seconds, device=training.device),
    ]
    if checkpoint.scores:
        sections += ["## " + say("card.scores"), say("card.scores_method"), markdown(score_table(checkpoint.scores))]
    return "\n\n".join(filter(None, sections)) + "\n"
