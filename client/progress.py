"""Progress bars, on the error stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as columns
from rich.console import Console
from rich.markup import escape


def _bar(shown: bool | None, *figures: columns.ProgressColumn) -> columns.Progress:
    """Unless `shown` says otherwise, a bar appears in a terminal or a notebook."""
    console = Console(stderr=True)
    if shown is None:
        shown = console.is_terminal or console.is_jupyter
    return columns.Progress(
        columns.TextColumn("{task.description:<12}"),
        columns.BarColumn(30),
        *figures,
        columns.TimeElapsedColumn(),
        columns.TextColumn("{task.fields[note]}", style="dim"),
        console=console,
        disable=not shown,
        refresh_per_second=5,
        redirect_stdout=False,
    )


@contextmanager
def work_bar(title: str, shown: bool | None) -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes the share done and a note."""
    with _bar(shown, columns.TaskProgressColumn()) as bar:
        task = bar.add_task(title, total=1, note="")
        yield lambda share, note: bar.update(task, completed=share, note=escape(note))
        bar.update(task, completed=1, note="")


@contextmanager
def bytes_bar(title: str, total: int | None, shown: bool | None) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes the bytes moved so far."""
    with _bar(shown, columns.FileSizeColumn()) as bar:
        task = bar.add_task(title, total=total, note="")
        yield lambda moved: bar.update(task, completed=moved)
        bar.update(task, total=bar.tasks[0].completed)
