"""The kinds of input that the estimators take."""

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Set
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from lyre._native import Documents, InputError


class Vectorizer(Protocol):
    def get_feature_names_out(self) -> Any: ...


Vocabulary = Iterable[str] | Mapping[str, int] | Mapping[int, str] | Vectorizer

_MOST_TOKENS = 2**31 - 1
_KINDS = "a matrix of counts, a list of strings, or a list of lists of tokens"


def is_missing(value: Any) -> bool:
    """Tables give None, NaN, pandas.NA or NaT for an empty cell."""
    return (
        value is None
        or (isinstance(value, float | np.floating) and math.isnan(value))
        or type(value).__name__ in ("NAType", "NaTType")
    )


def _is_string(value: Any) -> bool:
    return isinstance(value, str | bytes)


def _rows_of(X: Any) -> list[Any] | None:
    """Its documents one by one, or None if it can only be a matrix."""
    if sparse.issparse(X):
        return None
    if _is_string(X) or isinstance(X, os.PathLike | Mapping | Set):
        raise InputError(f"X must be {_KINDS}, not a single {type(X).__name__}")
    if not hasattr(X, "__iter__"):
        return None
    dimensions = len(getattr(X, "shape", (0,)))
    if dimensions == 1:
        return None if isinstance(X, np.ndarray) and X.dtype.kind not in "OSUT" else list(X)
    first_row = np.asarray(X[:1]).ravel().tolist() if dimensions == 2 else []
    if len(first_row) == 1 and np.asarray(X).dtype.kind in "OSUT":
        return list(np.asarray(X).ravel()) if any(map(_is_string, np.asarray(X).ravel())) else None
    if not any(map(_is_string, first_row)):
        return None
    if hasattr(X, "columns"):
        raise InputError(
            "X is a table with text in it; name it, as in text='text', or pass only the column of text"
        )
    return list(X)


def sort_out(X: Any) -> Any:
    """Returns Documents for texts or tokens, and anything else for checking as a matrix."""
    rows = _rows_of(X)
    if rows is None:
        return X
    sized = (row for row in rows if not is_missing(row) and not (hasattr(row, "__len__") and len(row) == 0))
    first = next(sized, None)
    if _is_string(first) or (first is None and not any(isinstance(row, list | tuple) for row in rows)):
        return Documents.from_texts(["" if is_missing(row) else row for row in rows])
    if isinstance(first, Mapping):
        raise InputError(f"X must be {_KINDS}; sklearn's DictVectorizer makes a matrix of dicts")
    if first is not None and not isinstance(first, Iterable):
        return rows
    rows = [() if is_missing(row) else row if hasattr(row, "__len__") else _listed(row) for row in rows]
    token = next((token for row in rows if isinstance(row, Iterable) for token in row), "")
    if isinstance(token, tuple):
        raise InputError(
            f"X must be {_KINDS}; for gensim's (id, count) pairs use gensim.matutils.corpus2csc(corpus).T"
        )
    if not _is_string(token) and hasattr(token, "text"):
        raise InputError(
            f"X has tokens of type {type(token).__name__}, but they must be strings; for spaCy's, pass "
            "[[token.lemma_ for token in doc if token.is_alpha and not token.is_stop] for doc in docs]"
        )
    return Documents.from_tokens(rows) if _is_string(token) else rows


def _listed(row: Any) -> Any:
    return list(row) if isinstance(row, Iterable) else row


def word_list(vocabulary: Vocabulary) -> list[str]:
    """The words by column, from a list, a vectorizer or its dict of columns, or gensim's dict of words."""
    if hasattr(vocabulary, "get_feature_names_out"):
        return list(vocabulary.get_feature_names_out())
    if _is_string(vocabulary) or isinstance(vocabulary, Set):
        raise InputError(f"vocabulary must list the words in order, not be a {type(vocabulary).__name__}")
    if not isinstance(vocabulary, Mapping):
        return list(vocabulary)
    pairs: Iterable[tuple[Any, Any]] = vocabulary.items()
    words = dict((value, key) if _is_string(key) else (key, value) for key, value in pairs)
    if words.keys() != set(range(len(vocabulary))):
        raise InputError(f"vocabulary must number its words from 0 to {len(vocabulary) - 1}")
    return [words[column] for column in range(len(words))]


def from_matrix(matrix: Any, words: list[str], *, rounding: str | None, training: bool) -> Documents:
    """`matrix` has passed scikit-learn's checks. `rounding` is corpus.round_counts, if that is set."""
    if len(words) != matrix.shape[1]:
        raise InputError(f"X has {matrix.shape[1]} columns, but the vocabulary has {len(words)} words")
    rows = sparse.csr_array(matrix)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    counts = rows.data
    if counts.dtype.kind == "f":
        counts = _whole_counts(counts, rounding, training)
    if counts.size and float(counts.max()) > _MOST_TOKENS:
        raise InputError(f"X has a count of {counts.max():.0f}, past the limit of {_MOST_TOKENS}")
    return Documents.from_counts(
        rows.indptr.astype(np.uint64), rows.indices.astype(np.uint32), counts.astype(np.uint32), words
    )


def _whole_counts(counts: Any, rounding: str | None, training: bool) -> Any:
    whole = np.floor(counts.astype(np.float64) + 0.5)
    if rounding == "true" or np.array_equal(whole, counts):
        return whole
    advice = "A topic model needs whole counts, as from CountVectorizer, not weights such as tf-idf"
    if rounding is not None or (training and whole.sum() < counts.sum() / 2):
        raise InputError(f"X has fractions. {advice}; to round them set corpus.round_counts in settings")
    warnings.warn(f"X has fractions, which were rounded. {advice}.", DataConversionWarning, stacklevel=5)
    return whole
