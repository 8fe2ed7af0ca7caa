"""The progress bar of long fits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(description: str, shown: bool) -> Iterator[Callable[[float], None]]:
    """Give a function that takes the fraction of the work done, and draws it on standard error if `shown`."""
    if not shown:
        yield lambda fraction: None
        return

    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
    # Redirecting the standard streams is global to the process, so it would not be safe for fits on several threads.
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False, redirect_stderr=False) as progress:
        task = progress.add_task(description, total=1.0)
        yield lambda fraction: progress.update(task, completed=fraction)
        progress.update(task, completed=1.0)
