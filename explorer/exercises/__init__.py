"""Homework: write a piece of the Transformer as a plain function, and have it checked against the product's own.

An exercise's title and statement are the sentences `exercise.NAME` and `exercise.NAME.text`.
"""

from typing import NamedTuple

NOTEBOOK = "exercises.ipynb"


class Exercise(NamedTuple):
    number: int
    name: str
    role: str  # the decorator that offers its functions to the app, if the app can run them
    signatures: tuple[str, ...]

    @property
    def file(self) -> str:
        return f"{self.number:02}_{self.name}.py"

    @property
    def functions(self) -> list[str]:
        return [signature.partition("(")[0] for signature in self.signatures]


IN_TEACHING_ORDER = [
    ("attention", "part", "attention(query, key, value, mask)"),
    ("look_ahead_mask", "part", "look_ahead_mask(length)"),
    ("sinusoidal_positions", "part", "sinusoidal_positions(length, width, base)"),
    ("layer_norm", "part", "layer_norm(x, gain, bias)"),
    ("heads", "part", "split_heads(x, heads)", "join_heads(x)"),
    ("feed_forward", "part", "feed_forward(x, w1, b1, w2, b2)"),
    ("teacher_forcing", "", "teacher_forcing(targets, begin, end, pad)"),
    ("loss", "", "loss(logits, answers, pad)"),
    ("greedy", "decoder", "my_greedy(model)"),
    ("beam", "decoder", "beam_search(model, width=4)"),
    ("mask_predict", "decoder", "mask_predict(model, passes=4)"),
]
EXERCISES = {
    name: Exercise(number, name, role, tuple(signatures))
    for number, (name, role, *signatures) in enumerate(IN_TEACHING_ORDER, start=1)
}


def plain(function: str) -> str:
    """`greedy` and `my_greedy` answer the same exercise."""
    return function.removeprefix("my_")


EXERCISE_OF = {plain(function): exercise for exercise in EXERCISES.values() for function in exercise.functions}
