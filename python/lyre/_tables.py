"""Tables in: pandas, Polars or Arrow, or a dict of columns. Lyre imports none of them for this."""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lyre._anndata import is_anndata
from lyre._documents import is_missing
from lyre._native import Documents, InputError

Names = str | Sequence[str]


class Labels(NamedTuple):
    """What a table says of its documents, besides their words."""

    ids: list[Any] | None
    id_name: Any
    metadata: dict[str, list[Any]]

    def attach(self, documents: Documents) -> None:
        columns = {"id": [None] * len(documents) if self.ids is None else self.ids}
        columns |= {f"the metadata {name!r}": values for name, values in self.metadata.items()}
        for name, values in columns.items():
            if len(values) != len(documents):
                raise InputError(f"{name} has {len(values)} values, but X has {len(documents)} documents")
        cells = [as_cell(value) for row in zip(*columns.values(), strict=True) for value in row]
        documents.label(list(self.metadata), cells)


def listed(names: Any) -> list[Any]:
    if names is None:
        return []
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)


def column_names(X: Any) -> list[Any]:
    """Empty unless X is a table."""
    return list(X if isinstance(X, Mapping) else getattr(X, "column_names", getattr(X, "columns", ())))


def table_of(X: Any) -> Any:
    return X.obs if is_anndata(X) else X


def text_of(table: Any, text: Names) -> list[Any]:
    """The documents in these columns."""
    columns = [_column(table, name, "text") for name in listed(text)]
    if len(columns) == 1:
        return columns[0]
    return ["\n".join(filter(None, map(as_cell, row))) for row in zip(*columns, strict=True)]


def labels_of(X: Any, ids: Any, metadata: Any, terms: str = "") -> Labels:
    """Each is a name of X's columns, or stands beside X: a list of ids, and a table.

    The columns that `terms` mentions, as model.covariates does, are metadata too.
    """
    X = table_of(X)
    table, names = (metadata, column_names(metadata)) if column_names(metadata) else (X, listed(metadata))
    names += [name for name in column_names(table) if terms and _mentions(terms, str(name))]
    columns = {str(name): _column(table, name, "metadata") for name in names}
    if isinstance(ids, str):
        return Labels(_column(X if column_names(X) else table, ids, "id"), ids, columns)
    if ids is None:
        indexes = (getattr(each, "index", None) for each in (X, table))
        ids = next((index for index in indexes if isinstance(index, Iterable)), None)
    return Labels(None if ids is None else _values(ids), getattr(ids, "name", None), columns)


def as_cell(value: Any) -> str:
    """A value as a CSV would have it."""
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # One missing value makes floats of a column of years.
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _mentions(terms: str, name: str) -> bool:
    return re.search(rf'(^|[,("]) *{re.escape(name)} *($|[,)"])', terms) is not None


def _column(table: Any, name: Any, role: str) -> list[Any]:
    names = column_names(table)
    if not names:
        raise InputError(f"{role} names a column, but X is a {type(table).__name__} and not a table")
    if names.count(name) != 1:
        fault = "more than one column" if name in names else "no column"
        raise InputError(
            f"{role}: there is {fault} {name!r}; the columns are {', '.join(map(repr, names[:20]))}"
        )
    return _values(table[name])


def _values(column: Any) -> list[Any]:
    if isinstance(column, np.ndarray):
        return list((column.astype("datetime64[s]") if column.dtype.kind == "M" else column).tolist())
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)
