"""What training says. It goes through sys.stderr, so that a notebook shows it too."""

import math
import shutil
import sys
import time

from lyre import _job

_SECONDS_BETWEEN_BARS = 0.2
_SECONDS_BETWEEN_LINES = 5.0
_BAR_WIDTH = 20


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    stream = sys.stderr
    return stream is not None and (stream.isatty() or type(stream).__module__.startswith("ipykernel"))


class Listener:
    """Keeps a run's trace and warnings, and shows its progress."""

    def __init__(self, verbose: bool | int | str, job: _job.World) -> None:
        if isinstance(verbose, str) and verbose != "auto":
            raise ValueError(f"verbose must be True, False or 'auto', not {verbose!r}")
        self._redraws = is_watched() and not _job.is_worker()
        speaks = job.rank == 0 and sys.stderr is not None
        self._shows_steps = speaks and (self._redraws if verbose == "auto" else bool(verbose))
        self._shows_notes = self._shows_steps and verbose != "auto"
        self._first: tuple[int, float] | None = None
        self._shown_at = -math.inf
        self._drawn = 0
        self._figures = ""
        self.trace: dict[str, list[float]] = {
            name: [] for name in ("iteration", "train_seconds", "loglik_per_token", "perplexity")
        }
        self.warnings: list[str] = []

    def note(self, line: str) -> None:
        if self._shows_notes:
            self.end_line()
            print(line, file=sys.stderr, flush=True)

    def warn(self, line: str) -> None:
        self.warnings.append(line)

    def step(
        self, iteration: int, last: int, seconds: float, loglik: float | None, perplexity: float | None
    ) -> None:
        for column, value in zip(self.trace.values(), (iteration, seconds, loglik, perplexity), strict=True):
            column.append(math.nan if value is None else value)
        if not self._shows_steps:
            return
        if loglik is not None:
            self._figures = f"  loglik/token {loglik:.4f}"
            self._figures += "" if perplexity is None else f"  perplexity {perplexity:.1f}"
        now = time.monotonic()
        first_iteration, began = self._first = self._first or (iteration, now)
        gap = _SECONDS_BETWEEN_BARS if self._redraws else _SECONDS_BETWEEN_LINES
        if iteration < last and now - self._shown_at < gap:
            return
        self._shown_at = now
        text = f"{iteration}/{last}{self._figures}"
        if first_iteration < iteration < last:
            text += f"  {(now - began) / (iteration - first_iteration) * (last - iteration):.0f} s left"
        if self._redraws:
            self._draw(f"[{'#' * (_BAR_WIDTH * iteration // last):.<{_BAR_WIDTH}}] {text}")
        else:
            print(f"iteration {text}", file=sys.stderr, flush=True)

    def end_line(self) -> None:
        if self._drawn:
            print(file=sys.stderr, flush=True)
        self._drawn = 0

    def _draw(self, text: str) -> None:
        # A line that wraps cannot be drawn over.
        text = text[: shutil.get_terminal_size().columns - 1]
        print(f"\r{text:<{self._drawn}}", end="", file=sys.stderr, flush=True)
        self._drawn = len(text)
