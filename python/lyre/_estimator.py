"""What the estimators share: everything but their parameters."""

import math
import numbers
import os
import uuid
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from lyre import _anndata, _documents, _job, _native, _settings
from lyre._documents import Vocabulary
from lyre._listener import Listener
from lyre._native import Documents, InputError

Self = TypeVar("Self", bound="TopicEstimator")

_MATRIX_CHECKS: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32, np.int64, np.int32],
    "ensure_non_negative": True,
}


class TopicEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    _TYPE: ClassVar[str]
    # The keys of the config that parameters stand for. None leaves a key at its default.
    _PARAMETERS: ClassVar[dict[str, str]] = {
        "model.topics": "n_components",
        "train.iterations": "max_iter",
        "train.device": "device",
        "train.threads": "n_jobs",
        "train.seed": "random_state",
    }

    n_components: int
    max_iter: int
    n_jobs: int | None
    device: str
    distributed: bool
    random_state: _settings.Seed
    verbose: bool | int | str
    settings: Mapping[str, Any] | None

    def fit(
        self: Self,
        X: Any,
        y: Any = None,
        *,
        vocabulary: Vocabulary | None = None,
        output: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
    ) -> Self:
        """Trains on documents. Under mpirun, each rank gives its own and all get the one model.

        Parameters
        ----------
        X : matrix of counts, list of strings, or list of lists of tokens
            A matrix, sparse or dense, has a row for each document.
        y : ignored
        vocabulary : list or dict, optional
            The words of a matrix's columns. Without it they are a DataFrame's column names, or x0, x1, ...
        output : path, optional
            A folder in which to keep the run, as `lyre train` does. A run that is there is resumed.
        overwrite : bool
            Replace the run in `output`.
        """
        self._train(X, vocabulary, output, overwrite)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        vocabulary: Vocabulary | None = None,
        output: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
    ) -> NDArray[np.float64]:
        """The same as `fit` and then `transform`, but reads X once."""
        return self._infer(self._train(X, vocabulary, output, overwrite))

    def transform(self, X: Any, *, vocabulary: Vocabulary | None = None) -> NDArray[np.float64]:
        """Each document's share of each topic. Rows sum to 1, and depend on no other document.

        X may be of any kind that `fit` takes. Words are matched by spelling, and unknown ones are left out.
        Without `vocabulary`, a matrix has the columns of the one that was fitted, or else those of `words_`.
        """
        return self._infer(self._new_documents(X, vocabulary))

    def annotate(self, adata: Any, key: str = "topics") -> None:
        """Puts an AnnData's shares in obsm["X_topics"], and p(gene | topic) in varm["topics"].

        `key` takes the place of "topics". A gene that the model lacks gets zeros.
        """
        if not _anndata.is_anndata(adata):
            raise InputError(f"adata must be an AnnData, not a {type(adata).__name__}")
        shares = self._infer(self._new_documents(adata, None))
        _anndata.write(adata, key, shares, self.components_, self.words_, self._other_settings())

    def perplexity(self, X: Any, *, vocabulary: Vocabulary | None = None) -> float:
        """Perplexity by document completion, as `lyre evaluate` measures it. Lower is better."""
        documents = self._new_documents(X, vocabulary)
        return self._model.perplexity(documents, _settings.threads_for(self.n_jobs), self.device != "cpu")

    def score(self, X: Any, y: Any = None, *, vocabulary: Vocabulary | None = None) -> float:
        """The mean log-likelihood of a held-out token: minus the log of `perplexity`. Higher is better."""
        return -math.log(self.perplexity(X, vocabulary=vocabulary))

    def top_words(self, n_words: int = 10) -> list[list[str]]:
        """For each topic, up to `n_words` words, heaviest first."""
        check_is_fitted(self)
        if not isinstance(n_words, numbers.Integral) or n_words < 1:
            raise InputError(f"n_words must be a whole number above 0, not {n_words!r}")
        return self._model.top_words(min(int(n_words), len(self.words_)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, which `lyre.load` and the `lyre` command take in place of a run."""
        check_is_fitted(self)
        _native.check_output(path)
        target = Path(path).resolve()
        # Under a name of its own until it is whole, so that several ranks may save at once.
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                file.write(self._model.to_bytes())
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        finally:
            with suppress(OSError):
                partial.unlink()

    @property
    def languages_(self) -> list[str]:
        """The main languages of the texts, as ISO 639-1 codes, the commonest first."""
        check_is_fitted(self)
        return self._model.languages()

    @cached_property
    def components_(self) -> NDArray[np.float64]:
        """Topics by words. A row over its sum is p(word | topic). It is dense, so made when first read."""
        check_is_fitted(self)
        table = np.full((self._n_features_out, len(self.words_)), self._model.beta)
        self._model.add_weights_to(table)
        return table

    def _train(
        self, X: Any, vocabulary: Vocabulary | None, output: str | os.PathLike[str] | None, overwrite: bool
    ) -> Documents:
        job = _job.for_training(self.distributed)
        before = dict(self.__dict__)
        try:
            with _job.agreed(job):
                listener = Listener(self.verbose, job)
                settings, seed_is_drawn = self._config(output)
                documents = self._training_documents(X, vocabulary, job)
            if job.size > 1:
                seed = _native.number_of_first_rank(int(settings["train.seed"]) if seed_is_drawn else 0)
                settings["train.seed"] = str(seed) if seed_is_drawn else settings["train.seed"]
            model, used_gpu = self._run(documents, settings, job, overwrite, listener)
        except BaseException:
            # Checking X has already set attributes, which would not suit an earlier model.
            self.__dict__.clear()
            self.__dict__.update(before)
            raise
        self._adopt(model)
        self.device_ = "cuda" if used_gpu else "cpu"
        self.trace_ = {name: np.array(column) for name, column in listener.trace.items()}
        is_guessed = (
            settings.get("corpus.language", "auto") == settings.get("corpus.stopwords", "auto") == "auto"
        )
        if is_guessed and set(self.languages_) - {"en"} and job.rank == 0:
            listener.warn(
                f"the language of the texts was detected as {', '.join(self.languages_)}, and its stop "
                "words were removed; to choose, put corpus.language or corpus.stopwords in settings"
            )
        for line in listener.warnings:
            warnings.warn(_settings.in_python_terms(line, self._PARAMETERS), stacklevel=3)
        return documents

    def _run(
        self,
        documents: Documents,
        settings: dict[str, str],
        job: _job.World,
        overwrite: bool,
        listener: Listener,
    ) -> tuple[_native.Model, bool]:
        try:
            return _native.train(documents, settings, job.size > 1, bool(overwrite), listener)
        except InputError as error:
            raise InputError(_settings.in_python_terms(str(error), self._PARAMETERS)) from None

    def _config(self, output: str | os.PathLike[str] | None) -> tuple[dict[str, str], bool]:
        """The settings, and whether their seed was drawn at random."""
        values = {key: getattr(self, name) for key, name in self._PARAMETERS.items()}
        values["train.threads"] = _settings.threads_for(self.n_jobs) or None
        # A run in a folder can be resumed only with the seed that it began with.
        seed = 1 if self.random_state is None and output is not None else self.random_state
        seed_is_drawn = not isinstance(seed, numbers.Integral)
        values["train.seed"] = _settings.draw_seed(seed) if seed_is_drawn else seed
        values["model.type"] = self._TYPE
        values["output"] = output
        own = {key: _settings.as_text(value) for key, value in values.items() if value is not None}
        if self.n_components is None:
            raise InputError("n_components must be a whole number, not None")
        return self._other_settings() | own, seed_is_drawn

    def _other_settings(self) -> dict[str, str]:
        elsewhere = {"model.type": "the estimator's class", "output": "fit's argument `output`"}
        return _settings.other_settings(self.settings, self._PARAMETERS | elsewhere)

    def _training_documents(self, X: Any, vocabulary: Vocabulary | None, job: _job.World) -> Documents:
        X, vocabulary = _anndata.unwrap(X, vocabulary, self._other_settings())
        X = _documents.sort_out(X)
        if isinstance(X, Documents):
            _refuse_vocabulary(vocabulary)
            self.__dict__.pop("feature_names_in_", None)
            self._columns: list[str] | None = None
            return X
        has_no_share = job.size > 1 and getattr(X, "shape", (1,))[0] == 0
        leniency = {"ensure_min_samples": 0, "ensure_non_negative": False} if has_no_share else {}
        X = validate_data(self, X, **_MATRIX_CHECKS | leniency)
        if vocabulary is None:
            # With bare numbers for words, the command would match another file's ids to them by spelling.
            vocabulary = getattr(self, "feature_names_in_", (f"x{column}" for column in range(X.shape[1])))
        self._columns = _documents.word_list(vocabulary)
        return self._counts(X, self._columns, training=True)

    def _new_documents(self, X: Any, vocabulary: Vocabulary | None) -> Documents:
        check_is_fitted(self)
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

    def _infer(self, documents: Documents) -> NDArray[np.float64]:
        shares = np.empty((len(documents), self._n_features_out))
        threads = _settings.threads_for(self.n_jobs)
        known, unknown = self._model.infer(documents, threads, self.device != "cpu", shares)
        if unknown > known:
            warnings.warn("most of the tokens in X are unknown to the model", stacklevel=4)
        return shares

    def _adopt(self, model: _native.Model) -> None:
        self._model = model
        self._columns = getattr(self, "_columns", None)
        self._n_features_out = len(model.alpha)
        self.__dict__.pop("components_", None)
        self.words_ = np.array(model.vocabulary(), dtype=object)
        self.n_features_in_ = len(self._columns or self.words_)
        self.n_iter_ = model.iteration

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags

    # A pickle holds the model as its file, which every later release can read.
    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop("components_", None)
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:
            state = state | {"_model": _native.Model.from_bytes(state["_model"])}
        super().__setstate__(state)


def _refuse_vocabulary(vocabulary: Vocabulary | None) -> None:
    if vocabulary is not None:
        raise InputError("vocabulary names the columns of a matrix, but X has words of its own")
