"""How an estimator makes documents of X, to train on or to match with its model."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from lyre import _anndata, _documents, _job, _native, _printed, _settings, _tables
from lyre._documents import Vocabulary
from lyre._native import Documents, InputError
from lyre._tables import Names

_MATRIX_CHECKS: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32, np.int64, np.int32],
    "ensure_non_negative": True,
}


class Given(NamedTuple):
    """X, and the arguments that describe it."""

    X: Any
    vocabulary: Vocabulary | None = None
    text: Names | None = None
    ids: Any = None
    metadata: Any = None

    @property
    def is_labelled(self) -> bool:
        return any(each is not None for each in (self.text, self.ids, self.metadata))


class Reading:
    """A part of every estimator."""

    words_: NDArray[Any]
    _model: _native.Model
    _columns: list[str] | None
    stop_words: Collection[str] | None = None  # Earlier releases' pickles have none.

    def _other_settings(self) -> dict[str, str]:
        raise NotImplementedError

    def _labelled_documents(
        self, given: Given, settings: dict[str, str], job: _job.World
    ) -> tuple[Documents, _tables.Labels | None]:
        """Adds to `settings` the keys that name a table's columns."""
        X = given.X if given.text is None else _tables.text_of(given.X, given.text)
        documents = self._training_documents(X, given.vocabulary, job)
        documents.stop_words = _settings.stop_words(self.stop_words)
        covariates = settings.get("model.covariates", "none")
        if not given.is_labelled and covariates == "none":
            return documents, None
        labels = _tables.labels_of(given.X, given.ids, given.metadata, covariates)
        labels.attach(documents)
        if labels.metadata:
            settings["corpus.metadata_columns"] = _settings.as_text(list(labels.metadata))
        documents.name_columns(
            [str(name) for name in _tables.listed(given.text)],
            given.ids if isinstance(given.ids, str) else "",
        )
        return documents, labels

    def _training_documents(self, X: Any, vocabulary: Vocabulary | None, job: _job.World) -> Documents:
        X, vocabulary = _anndata.unwrap(X, vocabulary, self._other_settings())
        X = _documents.sort_out(X)
        if isinstance(X, Documents):
            _refuse_vocabulary(vocabulary)
            self.__dict__.pop("feature_names_in_", None)
            self._columns = None
            return X
        has_no_share = job.size > 1 and getattr(X, "shape", (1,))[0] == 0
        leniency = {"ensure_min_samples": 0, "ensure_non_negative": False} if has_no_share else {}
        X = validate_data(self, X, **_MATRIX_CHECKS | leniency)
        if vocabulary is None:
            # With bare numbers for words, the command would match another file's ids to them by spelling.
            vocabulary = getattr(self, "feature_names_in_", (f"x{column}" for column in range(X.shape[1])))
        self._columns = _documents.word_list(vocabulary)
        return self._counts(X, self._columns, training=True)

    def _new_documents(self, given: Given) -> Documents:
        check_is_fitted(self)
        text, columns = given.text, {str(name): name for name in _tables.column_names(given.X)}
        if text is None and columns.keys() >= set(fitted := self._model.text_columns()) and fitted:
            text = [columns[name] for name in fitted]
        X = given.X if text is None else _tables.text_of(given.X, text)
        documents = self._new_words(X, given.vocabulary)
        if covariates := self._model.covariates():
            table = _tables.table_of(given.X) if given.metadata is None else given.metadata
            if given.metadata is None and not set(covariates) <= set(_tables.column_names(table)):
                _printed.warn(f"X lacks the model's covariates {covariates}, so it gets the mean prior")
            else:
                _tables.labels_of(table, None, covariates).attach(documents)
        return documents

    def _new_words(self, X: Any, vocabulary: Vocabulary | None) -> Documents:
        X, vocabulary = _anndata.unwrap(X, vocabulary, self._other_settings())
        X = _documents.sort_out(X)
        if isinstance(X, Documents):
            _refuse_vocabulary(vocabulary)
            return X
        names = list(getattr(X, "columns", ()))
        if vocabulary is None and self._columns is None and names and all(isinstance(n, str) for n in names):
            vocabulary = names
        if vocabulary is not None:
            X = check_array(X, input_name="X", **_MATRIX_CHECKS)
            return self._counts(X, _documents.word_list(vocabulary), training=False)
        X = validate_data(self, X, reset=False, **_MATRIX_CHECKS)
        return self._counts(X, self._columns or self.words_.tolist(), training=False)

    def _counts(self, matrix: Any, words: list[str], training: bool) -> Documents:
        rounding = self._other_settings().get("corpus.round_counts")
        return _documents.from_matrix(matrix, words, rounding=rounding, training=training)


def _refuse_vocabulary(vocabulary: Vocabulary | None) -> None:
    if vocabulary is not None:
        raise InputError("vocabulary names the columns of a matrix, but X has words of its own")
