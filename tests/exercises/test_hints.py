"""Right answers pass, however they are written, and each typical mistake gets a hint of its own."""

from collections import Counter
from pathlib import Path

import pytest

import explorer
from explorer.exercises import EXERCISE_OF, EXERCISES, plain
from explorer.exercises.checking import check_file
from explorer.exercises.quizzes import QUIZZES
from explorer.messages import catalogue
from explorer.own_code.files import load

SOLUTIONS = Path(__file__).with_name("solutions")
RIGHT = (SOLUTIONS / "with_tensors.py").read_text("utf-8")
MASKING = "scores = scores.masked_fill(~mask, -math.inf)"
# A student's slip, made in a right answer: the function, the text, what stands in its place, and words of the hint.
SLIPS = [
    ("attention", " / math.sqrt(query.size(-1))", "", "the scores are not divided by √d"),
    ("attention", "math.sqrt(query.size(-1))", "query.size(-1)", "not by its square root"),
    ("attention", "query.size(-1)", "query.size(-2)", "number of queries"),
    ("attention", "softmax(dim=-1)", "softmax(dim=-2)", "the softmax runs over the queries"),
    ("attention", "softmax(dim=-1)", "softmax(dim=1)", "over the heads"),
    ("attention", MASKING, "scores.masked_fill(~mask, -math.inf)", "position 2 can see position 3"),
    ("attention", "(~mask, -math.inf)", "(mask, -math.inf)", "wrong way round"),
    ("attention", "(~mask, -math.inf)", "(mask, -1e9)", "wrong way round"),
    ("attention", MASKING, "scores = scores * mask", "exp(0) is 1"),
    (
        "attention",
        f"{MASKING}\n    weights = scores.softmax(dim=-1)",
        "weights = scores.softmax(-1) * mask",
        "after the",
    ),
    ("attention", "weights @ value, weights", "weights, weights @ value", "the output comes first"),
    ("attention", "weights @ value, weights", "weights @ value, scores", "in place of the weights"),
    ("attention", "weights @ value, weights", "weights @ value", "two things"),
    ("attention", "key.transpose(-2, -1)", "key", "line 12, in attention: RuntimeError"),
    ("attention", "weights @ value,", "weights @ key,", "“output” has"),
    ("look_ahead_mask", "tril()", "tril(1)", "one step ahead"),
    ("look_ahead_mask", "tril()", "triu()", "position 1 can see position 2"),
    ("look_ahead_mask", "tril()", "triu(1)", "wrong way round"),
    ("look_ahead_mask", "tril()", "tril(-1)", "position 1 cannot see position 1"),
    ("look_ahead_mask", ", dtype=torch.bool", "", "torch.float32"),
    ("sinusoidal_positions", "torch.stack([angles.sin()", "torch.cat([angles.sin()", "all the sines come first"),
    ("sinusoidal_positions", "angles.sin(), angles.cos()", "angles.cos(), angles.sin()", "swapped"),
    ("sinusoidal_positions", "arange(0, width, 2)", "arange(width // 2)", "the exponent is i / width"),
    ("sinusoidal_positions", "(torch.arange(0, width, 2)", "(2 * torch.arange(0, width, 2)", "twice too large"),
    ("sinusoidal_positions", "/ base **", "* base **", "multiplied"),
    ("sinusoidal_positions", "/ base **", "/ 10000 **", "use the argument base"),
    ("sinusoidal_positions", "torch.arange(length)", "torch.arange(1, length + 1)", "count from 1"),
    ("layer_norm", ", correction=0", "", "the deviation uses n − 1"),
    ("layer_norm", ".sqrt()", "", "divides by the variance"),
    ("layer_norm", "(x - mean)", "x", "mean is not subtracted"),
    ("layer_norm", "(dim=-1, keepdim", "(dim=1, keepdim", "across the positions"),
    ("layer_norm", " + 1e-5", "", "gives NaN"),
    ("layer_norm", " * gain", "", "not multiplied by the gain"),
    ("split_heads", "view(batch, length, heads, -1).transpose(1, 2)", "view(batch, heads, length, -1)", "first cut"),
    ("split_heads", "-1).transpose(1, 2)", "-1)", "should come before"),
    ("split_heads", "heads, -1).transpose(1, 2)", "-1, heads).permute(0, 3, 1, 2)", "unbroken stretch"),
    ("join_heads", "x.transpose(1, 2).reshape", "x.reshape", "first swap"),
    ("join_heads", "x.transpose(1, 2).reshape(batch, length, -1)", "x.mean(1)", "averages"),
    ("feed_forward", "torch.relu(", "(", "no ReLU"),
    ("feed_forward", "w2 + b2", "w2", "b2, is not added"),
    ("feed_forward", "w1 + b1)", "w1).add(b1)", "added after the ReLU"),
    ("feed_forward", "return torch.relu", "return x + torch.relu", "Add & Norm"),
    ("teacher_forcing", "rows[:, :-1], rows[:, 1:]", "rows, rows", "the answers are not shifted by one"),
    ("teacher_forcing", "rows[:, :-1], rows[:, 1:]", "rows[:, 1:], rows[:, 1:]", "the answers are not shifted by one"),
    ("teacher_forcing", "rows[:, :-1], rows[:, 1:]", "rows[:, 1:], rows[:, :-1]", "the reads come first"),
    ("teacher_forcing", "[begin, *target, end]", "[*target, end]", "do not start with begin"),
    ("teacher_forcing", "[begin, *target, end]", "[begin, *target]", "never learn to stop"),
    (
        "teacher_forcing",
        ", end] + [pad] * (longest - len(target))",
        "] + [pad] * (longest - len(target)) + [end]",
        "after",
    ),
    ("teacher_forcing", "[pad] *", "[end] *", "filled up with end"),
    ("teacher_forcing", "[pad] *", "[0] *", "use the arguments begin, end and pad"),
    ("teacher_forcing", "torch.tensor", "torch.Tensor", "whole numbers"),
    ("loss", "ignore_index=pad", "ignore_index=0", "use the argument pad"),
    ("loss", "ignore_index=pad)", "ignore_index=pad) / math.log(2)", "given logits=tensor[3, 6, 12]"),
    ("beam_search", "max(finished or live)", "max(finished + live)", "only if none has finished"),
    ("mask_predict", "max(1, ", "max(0, ", "at least one slot"),
    ("mask_predict", "range(1, passes)", "range(1, passes + 1)", "one pass too many"),
    ("mask_predict", "confidence[worst] = sure[worst]", "pass", "keeps its old confidence"),
    ("loss", ", ignore_index=pad", "", "padding is scored too"),
    ("loss", "ignore_index=pad", "ignore_index=pad, reduction='sum'", "not averaged"),
    ("loss", "ignore_index=pad)", "ignore_index=pad, reduction='none').mean()", "number of all positions"),
    ("loss", "logits.flatten(0, 1)", "logits.flatten(0, 1).softmax(-1)", "applied twice"),
    ("loss", "cross_entropy", "nll_loss", "log-softmax first"),
    ("my_greedy", "(tokens).argmax()", "(tokens).argmin()", "least likely"),
    ("my_greedy", "next_token(tokens)", "next_token(tokens[-1:])", "only the last token"),
    ("my_greedy", "            break", "            return [*tokens, token]", "contains END"),
    ("my_greedy", "while len(tokens) < model.limit", "while True", "stop at model.end, and at model.limit"),
    ("my_greedy", "len(tokens) < model.limit", "len(tokens) <= model.limit", "one token more"),
    ("my_greedy", "tokens.append(token)", "pass", "a loop that never ends"),
    ("beam_search", "topk(width)", "topk(1)", "this is greedy decoding"),
    ("beam_search", "topk(width)", "topk(4)", "use the argument width"),
    ("beam_search", "totals += torch", "_ = torch", "last token alone"),
    ("beam_search", "while live and", "while not finished and", "first output that finishes"),
    ("beam_search", "max(finished or live)", "max(finished or live, key=lambda b: b[0] / (len(b[1]) + 1))", "mean"),
    ("beam_search", "max(finished or live)", "min(finished or live)", "on a made-up model (width="),
    ("beam_search", "model, width=4", "model, k=4", "needs the parameter width"),
    ("mask_predict", "argsort()", "argsort(descending=True)", "the surest slots"),
    ("mask_predict", "(passes - done) //", "done //", "should fall"),
    ("mask_predict", "slots[worst] = likeliest[worst]", "slots = likeliest", "overwritten"),
    ("mask_predict", "confidence[worst] = sure[worst]", "confidence = sure", "a new confidence"),
    ("mask_predict", "slots[worst] = model.blank", "return slots", "nothing changes after the first pass"),
    ("mask_predict", "slots[worst] = likeliest[worst]", "pass", "still has a blank slot"),
]


def with_slips(*slips):
    text, namespace = RIGHT, {}
    for name, old, new, _ in slips:
        start = text.index(f"def {name}(")
        before, (function, _, after) = text[:start], text[start:].partition("\n\n\n")
        assert old in function
        text = f"{before}{function.replace(old, new)}\n\n\n{after}"
    exec(compile(text, "answers.py", "exec"), namespace)
    return namespace[slips[0][0]]


@pytest.mark.parametrize("file", ["with_tensors.py", "step_by_step.py"])
def test_right_answers_pass(file):
    assert [(it.exercise, it.status, it.hints) for it in check_file(SOLUTIONS / file)] == [
        (name, "passed", ()) for name in EXERCISES
    ]


@pytest.mark.parametrize("slip", SLIPS, ids=lambda slip: f"{slip[0]}: {slip[3]}")
def test_a_slip_gets_its_own_hint_and_no_other(slip):
    found = explorer.check(with_slips(slip))
    ((_, verdict),) = found.by_exercise.items()
    assert not found and slip[3].lower() in str(found).lower()
    assert len(verdict.hints) == 1 + (slip[0] == "look_ahead_mask" and "dtype" not in slip[1])


def test_every_exercise_has_three_slips_with_different_hints():
    different = Counter(exercise for exercise, _ in {(EXERCISE_OF[plain(s[0])].name, s[3]) for s in SLIPS})
    assert min(different[name] for name in EXERCISES) >= 3


def test_two_slips_get_two_hints_in_either_language():
    function = with_slips(SLIPS[0], SLIPS[3])
    assert "not divided by √d" in (said := str(explorer.check(function))) and "over the queries" in said
    assert "分数没有除以 √d" in str(explorer.check(function, language="zh"))


def test_every_mistake_has_a_sentence_and_shows_in_the_cases():
    for name, quiz in QUIZZES.items():
        for mistake in (mistake for group in quiz.mistakes for mistake in group):
            assert f"hint.{name}.{mistake}" in catalogue("en")
            assert any(str(quiz.mistaken({mistake}, *case)) != str(quiz.right(*case)) for case in quiz.cases())


def test_what_is_no_exercise_is_refused():
    with pytest.raises(explorer.ExplorerError, match="attention, look_ahead_mask"):
        explorer.check(len)
    assert explorer.check(*(own.function for own in load([SOLUTIONS / "with_tensors.py"]).functions.values()))
