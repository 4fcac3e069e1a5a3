import json
import shlex
import zipfile

import pytest

import explorer
from explorer.cli import main, make_parser
from explorer.decoding import DECODERS
from explorer.settings import settings_of
from explorer.storage.sources import bundled_names
from explorer.tasks import TASKS
from explorer.training.plan import make_plan
from tests.conftest import ROOT
from tests.helpers import spoken, write_audio


def test_train_decode_and_evaluate(tmp_path, capsys):
    out = str(tmp_path / "mine")
    assert main(["train", "copy", "--out", out, "--steps", "5", "--no-residuals", "--layers", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["steps"] == 5
    config = explorer.load(out).checkpoint.engine.network.config
    assert (config.residuals, config.decoder_layers) == (False, 1)
    assert (
        main(
            [
                "decode",
                "reverse",
                "31415",
                "--decoder",
                "beam",
                "--width",
                "2",
                "--json",
                "--html",
                str(tmp_path / "a.html"),
            ]
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["text"] == "51413" and (tmp_path / "a.html").stat().st_size > 10_000
    assert main(["decode", "speech", str(write_audio(tmp_path / "a.wav", spoken(), 8000))]) == 0
    assert capsys.readouterr().out == "three one four\n"
    assert main(["evaluate", "translate", "--limit", "3"]) == 0
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 10 and "Time, ms" in printed.out and "not on this computer" in printed.err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("decode reverse 12x", "“x”"),
        ("decode nothing 1", "reverse"),
        ("train revers --out new", "reverse"),
        ("train reverse --out new --heads 5", "multiple"),
        ("train reverse --out new --device tpu", "cpu"),
        ("train pairs --out new", "--data"),
        ("evaluate reverse --data missing.csv", "missing.csv"),
        ("evaluate reverse --limit 0", "limit"),
        ("--certificate a.pem", "--key"),
        ("--port 70000", "port"),
    ],
)
def test_bad_input_prints_its_cause_and_exits_with_2(command, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "new").exists()


def test_the_command_on_a_card_gives_the_same_plan():
    plan = make_plan("sort", preset="paper", residuals=False, seed=7)
    given = make_parser().parse_args(shlex.split(plan.command)[1:])
    assert make_plan(given.task, given.data, given.preset, **given.settings) == plan


def test_the_help_names_every_task_decoder_and_option(capsys):
    for command, names in {"train": TASKS, "decode": DECODERS}.items():
        with pytest.raises(SystemExit):
            main([command, "--help"])
        text = "".join(capsys.readouterr().out.split())
        assert all(name in text for name in names)
    options = {name for decoder in DECODERS.values() for name in settings_of(decoder)} - {"edits"}
    assert all(f"--{name.replace('_', '-')}" in text for name in options)


def test_help_imports_no_torch_and_the_api_no_web_library(python):
    assert "| torch" not in python("-X", "importtime", "-m", "explorer", "--help").stderr
    script = (
        "import explorer, sys; explorer.load('reverse').decode('1234').save_html('a.html'); print(sorted(sys.modules))"
    )
    loaded = python("-c", script).stdout
    assert "'torch'" in loaded and not any(f"'{name}'" in loaded for name in ("gradio", "plotly", "pydantic", "av"))


def test_a_built_wheel_runs_with_its_bundled_models(python, tmp_path):
    built = python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert (
        "seq2seq-explorer = explorer.cli:main" in next(tmp_path.glob("site/*.dist-info/entry_points.txt")).read_text()
    )
    script = (
        "import explorer; from explorer.storage import sources, space;"
        "print(explorer.load('reverse').decode('1234').text, 'site' in sources.BUNDLED.parts,"
        "len(sources.bundled_names()), sum(path.exists() for path in space.product_files().values()))"
    )
    from explorer.storage.space import product_files

    assert python("-c", script, PYTHONPATH=str(tmp_path / "site")).stdout.split() == [
        "4321",
        "True",
        str(len(bundled_names())),
        str(len(product_files())),
    ]
