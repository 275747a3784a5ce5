"""The run's folder behind an estimator."""

import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

from lyre import _native
from lyre._files import PathName
from lyre._tables import Labels, as_cell


class Run:
    """With no `path`, the folder is temporary, and goes when this does."""

    def __init__(self, path: PathName | None) -> None:
        self.is_temporary = path is None
        if path is None:
            holder = tempfile.mkdtemp(prefix="lyre-")
            weakref.finalize(self, shutil.rmtree, holder, ignore_errors=True)
            path = Path(holder, "topics")
        self.path = Path(path).absolute()
        # A folder holds prepared words, and ids as text. These are as they were given.
        self.texts: _native.Documents | None = None
        self.labels: Labels | None = None
        self.regressions: _native.Regressions | None = None

    def given_ids(self, ids: list[str]) -> list[Any]:
        given = {as_cell(each).strip(): each for each in (self.labels and self.labels.ids) or ()}
        return [given[each] for each in ids] if given.keys() >= set(ids) else ids

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.path,)
