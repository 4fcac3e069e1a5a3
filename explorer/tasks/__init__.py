"""The tasks, and the settings of each one's default run."""

from functools import partial
from typing import Any, Literal

from explorer.messages import ExplorerError
from explorer.tasks.base import Task
from explorer.tasks.corpus import load_pairs
from explorer.tasks.recordings import load_recordings
from explorer.tasks.speech import load_digits
from explorer.tasks.toys import TOYS
from explorer.tasks.translation import FROM_ENGLISH, TO_ENGLISH

TEXT_METRICS = ("bleu", "chrf", "exact")
TRANSLATE = {
    "encoder_layers": 4,
    "decoder_layers": 3,
    "width": 192,
    "feed_forward": 512,
    "position_base": 1000,
    "tokenizer": "sentencepiece",
    "augment": True,
    "steps": 9000,
    "batch_size": 192,
    "learning_rate": 0.004,
    "warmup": 200,
    "weight_decay": 0.1,
    "label_smoothing": 0.1,
}
# One-pass NAT stumbles on the third, and a test sees to that.
SENTENCES = ("Mi hermana tiene un gato negro.", "O gato está dormindo na cozinha.", "他们明天去公园。")
IN_ENGLISH = ("The cat is sleeping in the kitchen.", "My sister lost her book.", "We are going to the park tomorrow.")
STORIES = (
    "The cat went to the garden. The dog ran to the barn. Where is the cat?",
    "The fox ran to the river. The fox went to the park. Where is the fox?",
    "The owl went to the attic. The hen ran to the barn. Where is the hen?",
)
DIGITS = {"steps": 200, "position_base": 10}
# With Muon, a short run does best with a high rate, little momentum, slow embeddings and small first weights.
BRISK = {"learning_rate": 0.02, "momentum": 0.8, "embedding_rate": 0.3, "weight_decay": 0.2, "initial_scale": 0.3}
QUICK = BRISK | {"steps": 80, "warmup": 8, "learning_rate": 0.03, "momentum": 0.75, "weight_decay": 0.3}
QUICK |= {"embedding_rate": 0.4, "initial_scale": 0.2}
ADD = {"steps": 2000, "weight_decay": 0.1, "positions": "learned", "position_base": 20}
DATES = {"steps": 600, "positions": "learned"}
QA = {"steps": 1500, "batch_size": 48, "encoder_layers": 1, "heads": 8, "positions": "learned", "position_base": 20}
BLACKBOARD = {
    "encoder_layers": 1,
    "decoder_layers": 1,
    "width": 8,
    "heads": 2,
    "feed_forward": 16,
    "norm": "after",
    "position_base": 10,
    "max_length": 8,
    "steps": 800,
    "learning_rate": 0.02,
    "weight_decay": 0.1,
}
PAIRS = {"width": 128, "feed_forward": 256, "steps": 1500, "learning_rate": 0.005, "weight_decay": 0.1, "warmup": 50}
BRISK_PAIRS = BRISK | {"learning_rate": 0.01, "momentum": 0.85, "embedding_rate": 1.0, "warmup": 30}
SPEECH = {
    "width": 96,
    "feed_forward": 192,
    "max_length": 32,
    "steps": 1500,
    "learning_rate": 0.007,
    "warmup": 50,
    "weight_decay": 0.1,
    "label_smoothing": 0.05,
}
SPEECH_METRICS = ("exact", "wer")


def toy(name: str, settings: dict[str, Any], examples: tuple[str, ...], **with_muon: Any) -> Task:
    return Task(name, TOYS[name], settings, examples, generated=True, with_muon=with_muon)


def spoken_digits(name: str, hears: Literal["en", "cmn"], writes: Literal["en", "zh"]) -> Task:
    examples = (f"{hears}:314", f"{hears}:27182")
    return Task(name, partial(load_digits, hears, writes), SPEECH, examples, SPEECH_METRICS, listens=True)


ALL = [
    Task("translate", TO_ENGLISH.load, TRANSLATE, SENTENCES, TEXT_METRICS),
    Task("translate-english", FROM_ENGLISH.load, TRANSLATE, IN_ENGLISH, TEXT_METRICS),
    toy("copy", DIGITS, ("3141592", "8675309", "112233"), **QUICK),
    toy("reverse", DIGITS, ("3141592", "20270102", "112233"), **QUICK),
    toy("sort", {"steps": 600}, ("3141592", "90210", "7474747"), **BRISK, steps=300),
    toy("add", ADD, ("128+367", "999+1", "58+476"), **BRISK | {"weight_decay": 0.1}, steps=1330),
    toy("dates", DATES, ("3 March 2021", "Mar 3rd, 2021", "21st of July 1969"), **BRISK, steps=315),
    toy("qa", QA, STORIES, steps=1300, learning_rate=0.012, embedding_rate=0.3),
    toy("two-answers", {"steps": 700}, ("3141592", "86753", "902418"), **BRISK, steps=350),
    toy("blackboard", BLACKBOARD, ("el gato negro", "un pato blanco", "el lobo")),
    spoken_digits("speech", hears="en", writes="en"),
    spoken_digits("speech-translate", hears="en", writes="zh"),
    spoken_digits("speech-mandarin", hears="cmn", writes="zh"),
    Task("pairs", load_pairs, PAIRS, metrics=("exact", "chrf", "bleu"), with_muon=BRISK_PAIRS, pace=250),
    Task("recordings", load_recordings, SPEECH | {"max_length": 256}, metrics=SPEECH_METRICS, listens=True, pace=300),
]
TASKS = {task.name: task for task in ALL}
# For the pairs that a function of the user's has made.
OWN_TASK = Task("own-task", load_pairs, {"steps": 600, "tokenizer": "characters"}, metrics=("exact", "chrf"))


def find_task(name: str) -> Task:
    if name == OWN_TASK.name:
        return OWN_TASK
    if name not in TASKS:
        raise ExplorerError("error.task_unknown", name=name, known=", ".join(TASKS))
    return TASKS[name]
