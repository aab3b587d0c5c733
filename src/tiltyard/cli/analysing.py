"""Analysis with a progress bar."""

from collections.abc import Iterable

from rich import progress as bars

from tiltyard.analysis import Analyser, Evaluation, Progress
from tiltyard.cli.terminal import err

_LOG_EVERY_S = 30


def analyse_with_progress(analyser: Analyser, fens: Iterable[str]) -> dict[str, Evaluation]:
    """Where there is no terminal to draw on, prints a line now and then."""
    columns = (bars.TextColumn("Analysing"), bars.BarColumn(), bars.TextColumn("{task.description}"))
    next_line_s = 0.0
    with bars.Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("", total=None)

        def show(progress: Progress) -> None:
            nonlocal next_line_s
            text = describe_progress(progress)
            bar.update(task, completed=progress.done, total=progress.total, description=text)
            if not err.is_terminal and progress.elapsed_s >= next_line_s:
                next_line_s = progress.elapsed_s + _LOG_EVERY_S
                err.print(f"Analysing at depth {analyser.depth}: {text}", soft_wrap=True)

        return analyser.analyse(fens, on_progress=show)


def describe_progress(progress: Progress) -> str:
    text = f"{progress.done} of {progress.total} positions ({progress.cached} from the cache)"
    if progress.left_s is None:
        return text
    minutes, seconds = divmod(round(progress.left_s), 60)
    return f"{text}, about {minutes // 60}:{minutes % 60:02}:{seconds:02} left"
