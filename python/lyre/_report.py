"""The page of `lyre report`, in a notebook."""

import html
from collections.abc import Sequence
from pathlib import Path

from lyre import _files, _native, _printed
from lyre._files import PathName
from lyre._tables import Names, listed


class Report:
    """One HTML page. A notebook shows it in a frame of `height` pixels."""

    def __init__(self, page: str, runs: Sequence[Path]) -> None:
        self.html = page
        self.height = 900
        self._runs = runs

    def save(self, path: PathName) -> None:
        _files.write_whole(path, self.html.encode(), self._runs)

    def _repr_html_(self) -> str:
        # The sandbox keeps the page apart from the notebook and its kernel.
        return (
            f'<iframe title="Topic model report" sandbox="allow-scripts allow-downloads" width="100%" '
            f'height="{int(self.height)}" style="border: 0" srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<a report of {len(self.html):,} characters; a notebook shows it, and save(path) writes it>"


def report(
    run: PathName,
    *more: PathName,
    by: Names | None = None,
    cluster: str | None = None,
    dates: str = "auto",
    corpus: PathName | None = None,
) -> Report:
    """The page of `lyre report` for the folders of runs, or of a sweep. The arguments are its options."""
    runs = [Path(each).absolute() for each in (run, *more)]
    return Report(
        _printed.output_of(_native.report, runs, listed(by), cluster or "", dates, [], corpus, None, 0), runs
    )
