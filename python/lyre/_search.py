"""Search among a run's documents."""

import os

from lyre import _native, _printed, _settings
from lyre._native import InputError

_NUMBERS = {"rank": int, "score": float, "word_similarity": float, "topic_similarity": float}


def search(
    run: str | os.PathLike[str],
    query: str | None = None,
    *,
    like: str | int | None = None,
    top: int = 10,
    blend: float | None = None,
) -> list[dict[str, str | int | float]]:
    """The documents of a run's folder that best match a text, or the document whose id is `like`.

    Each is a row of `lyre search`: rank, id, score, word_similarity, topic_similarity, any metadata, and
    words. `top=0` lists all. `blend` runs from 0, words alone, to 1, topics alone; None is the command's.
    """
    if (query is None) == (like is None):
        raise InputError("give either query or like")
    arguments = (query, None if like is None else str(like), _settings.whole("top", top, 0), blend)
    header, *rows = _printed.rows_of(_printed.output_of(_native.search, os.fspath(run), *arguments))
    # Metadata may have a column with a name that is taken.
    names = [
        f"metadata_{name}" if 4 < at < len(header) - 1 and header.count(name) > 1 else name
        for at, name in enumerate(header)
    ]
    return [
        {name: _NUMBERS.get(name, str)(cell) for name, cell in zip(names, row, strict=True)} for row in rows
    ]
