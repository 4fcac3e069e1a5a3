"""The `seq2seq-explorer` command's arguments. Nothing heavy is imported before a command runs."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from explorer import __version__
from explorer.messages import LANGUAGES, ExplorerError, catalogue
from explorer.model.config import ModelConfig
from explorer.options import DataOptions, Layout, Recipe
from explorer.settings import settings_of

MODEL = "a bundled name, a folder, a zip or a Hub id"
CODE: dict[str, Any] = {
    "type": Path,
    "action": "append",
    "metavar": "FILE",
    "help": "a Python file with your own tasks, decoders or parts; may be repeated",
}
PROMPT_OPTIONS = {
    "language": "translate-english: es or zh. Whisper: a code such as zh, or detect",
    "task": "Whisper: transcribe or translate",
}


class Collect(argparse.Action):
    """Gathers the settings that were given in `settings`, so that the others keep the task's defaults."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, option: str | None = None) -> None:
        given = not str(option).startswith("--no-") if self.nargs == 0 else value
        namespace.settings = {**namespace.settings, self.dest: given}


def add_setting(group: Any, name: str, kind: type, hint: str | None, choices: Sequence[str] = ()) -> None:
    flag, common = name.replace("_", "-"), {"action": Collect, "default": argparse.SUPPRESS, "help": hint}
    if kind is bool:
        group.add_argument(f"--{flag}", f"--no-{flag}", nargs=0, **common)
    else:
        group.add_argument(
            f"--{flag}", type=kind, metavar="|".join(choices) or {int: "N", float: "X"}.get(kind, "TEXT"), **common
        )


def add_settings(parser: argparse.ArgumentParser, title: str, owner: type) -> None:
    group = parser.add_argument_group(title)
    for name, setting in settings_of(owner).items():
        add_setting(group, name, setting.kind, catalogue("en").get(f"setting.{name}.hint"), setting.choices)


def add_task(train: argparse.ArgumentParser) -> None:
    from explorer.tasks import TASKS

    train.add_argument("task", help=", ".join(TASKS) + ", or a task in your --code")


def add_decoders(decode: argparse.ArgumentParser, one_input: bool = True) -> None:
    """A flag for each option that a decoder declares. Some of them make sense for `one_input` only."""
    from explorer.decoding import DECODERS

    if one_input:
        decode.add_argument("--decoder", default="greedy", help=", ".join(DECODERS))
    group = decode.add_argument_group("decoder options")
    owners: dict[str, list[str]] = {}
    for name, decoder in DECODERS.items():
        for option in (
            key for key, it in settings_of(decoder).items() if one_input or (it.kind is not tuple and not it.is_length)
        ):
            owners.setdefault(option, []).append(name)
    for option, names in owners.items():
        kind, words = settings_of(DECODERS[names[0]])[option].kind, catalogue("en")
        if hint := words.get(f"setting.{names[0]}.{option}.hint") or words.get(f"setting.{option}.hint"):
            add_setting(group, option, str if kind is tuple else kind, f"{', '.join(names)}: {hint}")
    for option, hint in PROMPT_OPTIONS.items() if one_input else ():
        add_setting(group, option, str, hint)


def make_parser(words: Sequence[str] = ("train", "decode", "evaluate")) -> argparse.ArgumentParser:
    """Tasks and decoders come with torch, so they are looked up only if their command is among the `words`."""
    parser = argparse.ArgumentParser(
        "seq2seq-explorer", description="See how an encoder-decoder Transformer works. With no command, serves the app."
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument(
        "--classroom", action="store_true", help="serve the local network, and show the address as a QR code"
    )
    parser.add_argument("--shared", action="store_true", help="use a shared server's limits, as behind a proxy")
    parser.add_argument(
        "--password", default=os.environ.get("SEQ2SEQ_EXPLORER_PASSWORD"), help="one password for the class"
    )
    parser.add_argument("--certificate", metavar="FILE", help="with --key, serve HTTPS")
    parser.add_argument("--key", metavar="FILE")
    parser.add_argument("--lessons", type=Path, metavar="DIR", help="a folder of your own lessons")
    parser.add_argument("--code", **CODE)
    parser.add_argument("--host", help="the address to listen on; any but the loopback makes the app a shared one")
    parser.add_argument("--port", type=int, metavar="N", help="the default is the first free one from 7860")
    parser.add_argument("--open", action="store_true", help="open the app in a browser")
    parser.add_argument(
        "--device",
        help="cpu, cuda or mps; the default is a GPU if there is one, except for decoding with a small model",
    )
    parser.set_defaults(settings={})
    commands = parser.add_subparsers(dest="command", title="commands")

    def command(name: str, summary: str, device: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.add_argument("--json", action="store_true", help="print the result as JSON")
        added.set_defaults(settings={})
        if device:
            added.add_argument("--device", default=argparse.SUPPRESS, help="cpu, cuda or mps")
        return added

    train = command("train", "Train a model. The same command takes up a run that was stopped or killed.")
    if "train" in words:
        add_task(train)
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the model")
    train.add_argument("--data", action="append", metavar="PATH", help="your own data; may be repeated")
    train.add_argument("--test", action="append", metavar="PATH", help="data to hold out, in place of a part of --data")
    train.add_argument("--init", metavar="MODEL", help=f"start from this model's weights: {MODEL}")
    train.add_argument("--teacher", metavar="MODEL", help="train on this model's outputs, in place of the targets")
    train.add_argument("--preset", default="default", help="default, tiny, large or paper")
    add_setting(train, "layers", int, "of both the encoder and the decoder")
    for title, owner in (("model", ModelConfig), ("training", Recipe), ("data", DataOptions)):
        add_settings(train, title, owner)

    decode = command("decode", "Decode one text or sound file.")
    decode.add_argument("model", help=MODEL)
    decode.add_argument("input", help="the text, or for a model that listens, a sound file")
    decode.add_argument("--html", type=Path, metavar="FILE", help="also save the player as one offline page")
    if "decode" in words:
        add_decoders(decode)

    evaluate = command("evaluate", "Score each decoder on held-out examples.")
    evaluate.add_argument("model", help=MODEL)
    evaluate.add_argument(
        "--data",
        action="append",
        metavar="PATH",
        help="rows that the model was trained on are left out; may be repeated",
    )
    evaluate.add_argument("--decoder", action="append", help="only this one; may be repeated")
    evaluate.add_argument("--limit", type=int, metavar="N", help="at most so many examples")
    add_settings(evaluate, "data", Layout)
    if "evaluate" in words:
        add_decoders(evaluate, one_input=False)

    for runs_code in (train, decode, evaluate):
        runs_code.add_argument("--code", default=argparse.SUPPRESS, **CODE)

    exercises = command("exercises", "Write the exercises' starter files and notebook.", device=False)
    exercises.add_argument("folder", type=Path, metavar="DIR", help="files that are already there are left alone")
    check = command("check", "Test answers to the exercises, and say what is wrong with them.", device=False)
    check.add_argument("path", type=Path, metavar="PATH", help="a file, the exercises' folder, or a class's folder")
    check.add_argument("--one", action="store_true", help="the folder is one student's, whatever its files are called")
    check.add_argument("--csv", type=Path, metavar="FILE", help="for the marks; the default is PATH/marks.csv")
    check.add_argument("--language", choices=list(LANGUAGES), default="en", help="of the hints")
    check.add_argument("--seconds", type=int, default=60, metavar="N", help="for each submission")
    check.add_argument("--megabytes", type=int, default=2000, metavar="N", help="for each submission")

    save = command("save", "Save a model again: in 16 bits, or for the transformers library.", device=False)
    save.add_argument("model", help=MODEL)
    save.add_argument("out", type=Path, metavar="DIR")
    save.add_argument("--format", default="explorer", help="explorer or, for a pretrained model, transformers")
    save.add_argument("--half", action="store_true", help="store 16-bit weights")
    save.add_argument("--overwrite", action="store_true", help="replace the model that is there")

    publish = command(
        "publish", "Upload a model and its card to the Hugging Face Hub, as the user who is logged in.", device=False
    )
    publish.add_argument("model", help=MODEL)
    publish.add_argument("name", metavar="USER/MODEL")
    deploy = command("deploy", "Upload the app to a Hugging Face Space.", device=False)
    deploy.add_argument("name", metavar="USER/SPACE")
    deploy.add_argument("--hardware", help="for a new Space, such as zero-a10g (ZeroGPU) or cpu-basic")
    for upload in (publish, deploy):
        upload.add_argument("--public", action="store_true", help="the default is private")
        upload.add_argument("--overwrite", action="store_true", help="replace what is there")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    given = make_parser(arguments).parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows could not take 三一四 otherwise
    commands = import_module(f"explorer.{'exercise_' * (given.command in ('exercises', 'check'))}commands")
    try:
        return int(getattr(commands, given.command or "serve")(given) or 0)
    except ExplorerError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
