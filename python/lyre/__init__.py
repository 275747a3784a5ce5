"""Topic models that train on threads, a GPU or MPI ranks, as scikit-learn estimators.

>>> model = lyre.LDA(n_components=20, random_state=0).fit(texts)
>>> model.top_words()
>>> model.transform(new_texts)
>>> model.fit(table, text="text", metadata=["party"]).effects("party")
"""

import os

try:
    from lyre import _native
except ImportError as error:
    raise ImportError(
        f"Lyre's compiled part did not load: {error}\n"
        "A package that was built from source needs the libraries that it was built with. Install the one "
        "that is named above or add its folder to LD_LIBRARY_PATH, or install Lyre again on this machine."
    ) from error

from lyre import plot
from lyre._job import World, world
from lyre._native import Error, InputError
from lyre._report import Report, report
from lyre._search import search
from lyre.estimators import LDA, PLSI, load

__all__ = [
    "LDA",
    "PLSI",
    "Error",
    "InputError",
    "Report",
    "World",
    "load",
    "plot",
    "report",
    "search",
    "world",
]
__version__: str = _native.version

# A forked child would wait for ever on OpenMP threads that only its parent has.
os.register_at_fork(before=_native.end_idle_threads)
