"""The sentences that say what happened in a pass."""

from explorer.data.tokenizers import BLANK
from explorer.inference.trace import Pass, Slot, Trace
from explorer.messages import Voice
from explorer.views.nodes import percent


def status(trace: Trace, index: int, say: Voice) -> str:
    key = "status.one_pass" if trace.passes == 1 else "status.done" if index + 1 == trace.passes else "status.going"
    return say(key, number=index + 1, passes=trace.passes)


def pass_caption(trace: Trace, index: int, place: int, say: Voice) -> str:
    """For the hypothesis at `place`."""
    step = trace.steps[index]
    hypothesis = step.hypotheses[place]
    slots, marks = hypothesis.slots, [slot.mark for slot in hypothesis.slots]
    if step.role == "branch":
        won = (index, place) == trace.output.winner
        key = f"pass.beam_{hypothesis.status}"
        if won:
            key = "pass.beam_won" if index + 1 == trace.passes else "pass.beam_won_early"
        return say(key, score=hypothesis.score, rank=place + 1, number=index + 1, passes=trace.passes)
    if step.role == "teach":
        total = sum(slot.loss or 0 for slot in slots)
        return say("pass.teacher", count=len(slots), total=total, mean=total / len(slots))
    if step.role == "check":
        checked = [slot.expected.token == slot.written for slot in slots if slot.expected and slot.mark != "discarded"]
        return say("pass.check_all" if all(checked) else "pass.check", accepted=sum(checked))
    if step.role == "draft":
        return say("pass.draft", count=len(slots))
    if step.role == "canvas":
        return say("pass.no_end" if trace.cut_off else "pass.canvas", count=len(slots), dropped=marks.count("dropped"))
    if step.role == "align":
        counts = {"empty": marks.count("nothing"), "merged": marks.count("merged"), "kept": marks.count("")}
        return say("pass.align", count=len(slots), **counts)
    if step.role == "refine":
        blanked = sum(slot.read == BLANK and slot.mark != "blanked" for slot in slots)
        refined = say("pass.refine", count=len(slots), blanked=blanked, changed=marks.count("changed"))
        return " ".join([refined] * (blanked > 0) + [say("pass.blanked")] * ("blanked" in marks))
    return say("pass.fill", count=len(slots)) if step.role == "fill" else ""


def slot_caption(trace: Trace, step: Pass, slot: Slot, read: list[str], written: str, say: Voice) -> str:
    """`read` are the labels up to this slot."""
    values = {"written": written, "chance": percent(slot.probability), "number": len(read)}
    values["read"] = " ".join(read if len(read) <= 7 else ["…", *read[-6:]])
    if slot.expected:
        values |= {
            "expected": trace.tokenizer.label(slot.expected.token),
            "its_chance": percent(slot.expected.probability),
        }
    if step.role == "align":
        return say(f"slot.align_{slot.mark or 'kept'}", **values, place=read[-1])
    if slot.mark == "forced":
        return say("slot.forced" if slot.loss is None else "slot.forced_unread", **values)
    if slot.rule:
        own, chance, _ = slot.alternatives[0]
        values |= {"own": trace.tokenizer.label(own), "its_chance": percent(chance), "rule": say(f"rule.{slot.rule}")}
        return say("slot.ruled", **values)
    if slot.loss is not None:
        return say("slot.loss", **values, loss=slot.loss)
    if slot.mark in ("unchanged", "blanked", "pinned", "kept", "dropped", "accepted", "rejected", "discarded"):
        return say(f"slot.{slot.mark}", **values)
    if step.all_at_once:
        return say("slot.fills", **values)
    drawn = next((choice.reshaped for choice in slot.alternatives if choice.token == slot.written), None)
    return say("slot.picks", **values) if drawn is None else say("slot.draws", **values, after=percent(drawn))
