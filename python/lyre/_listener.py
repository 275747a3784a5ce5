"""What training says. It goes through sys.stderr, so that a notebook shows it too."""

import math
import shutil
import sys

from lyre import _job


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    stream = sys.stderr
    return stream is not None and (stream.isatty() or type(stream).__module__.startswith("ipykernel"))


class Listener:
    """Keeps a run's trace and warnings, and gives the command's progress bar a screen."""

    def __init__(self, verbose: bool | int | str, job: _job.World) -> None:
        if isinstance(verbose, str) and verbose != "auto":
            raise ValueError(f"verbose must be True, False or 'auto', not {verbose!r}")
        redraws = is_watched() and not _job.is_worker()
        speaks = job.rank == 0 and sys.stderr is not None
        self.columns = shutil.get_terminal_size().columns if redraws else 0
        self.shows_steps = speaks and (redraws if verbose == "auto" else bool(verbose))
        self.shows_notes = self.shows_steps and verbose != "auto"
        self.trace: dict[str, list[float]] = {
            name: [] for name in ("iteration", "train_seconds", "loglik_per_token", "perplexity")
        }
        self.warnings: list[str] = []

    def write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)

    def pass_over(self, line: str) -> None:
        """A note that is not shown. Being called lets Ctrl-C through."""

    def warn(self, line: str) -> None:
        self.warnings.append(line)

    def step(self, iteration: int, seconds: float, loglik: float | None, perplexity: float | None) -> None:
        for column, value in zip(self.trace.values(), (iteration, seconds, loglik, perplexity), strict=True):
            column.append(math.nan if value is None else value)
