"""Progress bars, for the command line and for notebooks."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tqdm import tqdm

from explorer.data.download import OnDownload
from explorer.training.devices import describe_device
from explorer.training.trainer import Progress, Run


@contextmanager
def download_bar() -> Iterator[OnDownload]:
    bars: dict[str, Any] = {}
    with ExitStack() as stack:

        def show(name: str, done: int, total: int) -> None:
            if name not in bars:
                bars[name] = stack.enter_context(tqdm(desc=name, total=total or None, unit="B", unit_scale=True))
            bars[name].update(done - bars[name].n)

        yield show


@contextmanager
def training_bar(run: Run, shown: bool = True) -> Iterator[Callable[[Progress], None]]:
    title = f"{run.plan.task}, {describe_device(run.device)}"
    with tqdm(
        desc=title, total=run.recipe.steps, initial=run.step, unit="step", disable=not shown, mininterval=0.5
    ) as bar:

        def show(progress: Progress) -> None:
            bar.set_postfix_str(
                "AR {ar:.3f}, NAT {nat:.3f}, length {length:.3f}".format(**progress.losses._asdict()), refresh=False
            )
            bar.update(progress.step - bar.n)

        yield show


@contextmanager
def counting_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    with tqdm(desc=title, unit="output", delay=1, leave=False) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
