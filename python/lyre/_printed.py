"""What a command would print, as Python gives it: tables as DataFrames, and warnings as warnings."""

import importlib
import inspect
import re
import warnings
from collections.abc import Callable, Collection
from typing import Any

from lyre import _native
from lyre._native import InputError

_FLAGS = {"--dates dmy": "dates='dmy'", "--dates mdy": "dates='mdy'", "--corpus": "the argument corpus"}


def optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"this needs {package}, which Lyre does not install: pip install {package}"
        ) from error


def warn(line: str) -> None:
    """At the first line of the stack that is outside this package and scikit-learn."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith(("lyre.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(line, stacklevel=level)


def _with_arguments(message: str) -> str:
    flags = r"--(?:dates [dmy]{3}|by|baseline|blend|cluster|corpus|dates|like|topic)\b"
    return re.sub(flags, lambda flag: _FLAGS.get(flag[0], flag[0][2:]), message)


def output_of(command: Callable[..., tuple[str, list[str]]], *arguments: Any) -> str:
    try:
        text, lines = command(*arguments)
    except InputError as error:
        raise InputError(_with_arguments(str(error))) from None
    for line in lines:
        warn(_with_arguments(line))
    return text


def rows_of(table: str) -> list[list[str]]:
    """The header comes first."""
    return [_native.read_cells(line) for line in table.split("\n") if line]


def frame_of(table: str, texts: Collection[str] = ()) -> Any:
    """A column is numbers if all its cells are, unless it is one of `texts`. Empty cells are missing."""
    pandas = optional("pandas")
    header, *rows = rows_of(table)
    columns = []
    for at, name in enumerate(header):
        column = pandas.Series([row[at] or None for row in rows], name=name)
        numbers = pandas.to_numeric(column, errors="coerce")
        is_missing = column.isna() | column.isin(["NA", "NaN", "nan"])
        is_numeric = name not in texts and (numbers.notna() | is_missing).all()
        columns.append(numbers if is_numeric else column)
    return pandas.concat(columns, axis=1)
