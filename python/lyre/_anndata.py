"""AnnData in and out, as the command reads and writes .h5ad files. Lyre never imports anndata itself."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lyre._native import InputError


def is_anndata(X: Any) -> bool:
    return "anndata" in sys.modules and isinstance(X, sys.modules["anndata"].AnnData)


def unwrap(X: Any, vocabulary: Any, settings: Mapping[str, str]) -> tuple[Any, Any]:
    """An AnnData's counts and the names of its genes. Anything else is returned as it came."""
    if not is_anndata(X):
        return X, vocabulary
    layer = settings.get("corpus.layer", "X")
    layers = ["X"] * (X.isbacked or X.X is not None) + [name for name in X.layers if name is not None]
    layers += ["raw"] * (X.raw is not None and "raw" not in layers)
    listed = ", ".join(map(repr, layers)) or "none"
    if layer not in layers:
        raise InputError(f"corpus.layer is {layer!r}, but the layers are {listed}")
    is_layer = layer in X.layers
    owner = X.raw if layer == "raw" and not is_layer else X
    matrix = X.layers[layer] if is_layer else owner.X
    if not sparse.issparse(matrix):
        matrix = matrix[:]  # Reads one that is backed by a file.
    counts = sparse.csr_array(matrix if sparse.issparse(matrix) else np.asarray(matrix))
    is_whole = settings.get("corpus.round_counts") == "true" or np.all(counts.data % 1 == 0)
    if not is_whole or np.any(counts.data < 0):
        raise InputError(
            f"{layer!r} has normalised values, but a topic model needs whole counts: set corpus.layer in "
            f"settings to one that has them; the layers are {listed}"
        )
    if (
        settings.get("corpus.genome", "auto") != "auto"
        or settings.get("corpus.feature_types", "auto") != "auto"
    ):
        raise InputError(
            "choose an AnnData's genes by slicing it, as in adata[:, adata.var.genome == 'mm10']"
        )
    return counts, _words(owner.var, settings) if vocabulary is None else vocabulary


def write(
    adata: Any,
    key: str,
    shares: NDArray[np.float64],
    components: NDArray[np.float64],
    words: NDArray[Any],
    settings: Mapping[str, str],
) -> None:
    place = {word: at for at, word in enumerate(words)}
    columns = np.array([place.get(word, -1) for word in _words(adata.var, settings)], dtype=np.int64)
    topics = (components / components.sum(axis=1, keepdims=True)).T[columns]
    topics[columns < 0] = 0
    adata.obsm[f"X_{key}"] = shares
    adata.varm[key] = topics


def _words(var: Any, settings: Mapping[str, str]) -> list[str]:
    """Words are matched by spelling, so a name that repeats gets its id."""
    column = settings.get("corpus.word_column", "auto")
    if column != "auto" and column not in var:
        raise InputError(f"corpus.word_column is {column!r}, but the genes' columns are {list(var)}")
    names = _texts(var.index.to_series() if column == "auto" else var[column])
    ids = _texts(var["gene_ids"]) if "gene_ids" in var else [""] * len(names)
    words, seen = [], set()
    for place, (name, gene) in enumerate(zip(names, ids, strict=True), start=1):
        gene = gene or str(place)
        name = name or gene
        words.append(f"{name}_{gene}" if name in seen else name)
        seen.add(name)
    return words


def _texts(column: Any) -> list[str]:
    return ["" if missing else str(value) for value, missing in zip(column, column.isna(), strict=True)]
