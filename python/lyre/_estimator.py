"""What the estimators share: everything but their parameters."""

import hashlib
import math
import numbers
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from lyre import _anndata, _files, _job, _native, _printed, _settings, _tables
from lyre._documents import Vocabulary
from lyre._files import PathName
from lyre._findings import Findings
from lyre._listener import Listener
from lyre._native import Documents, InputError
from lyre._reading import Given, Reading
from lyre._run import Run
from lyre._tables import Names

Self = TypeVar("Self", bound="TopicEstimator")


class Training(NamedTuple):
    """What the ranks have agreed to train."""

    documents: Documents
    labels: _tables.Labels | None
    settings: dict[str, str]
    job: _job.World
    listener: Listener


class TopicEstimator(Findings, Reading, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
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
        text: Names | None = None,
        id: Any = None,
        metadata: Any = None,
        output: PathName | None = None,
        overwrite: bool = False,
    ) -> Self:
        """Trains on documents. Under mpirun, each rank gives its own and all get the one model.

        Parameters
        ----------
        X : matrix of counts, list of strings, list of lists of tokens, or table
            A matrix, sparse or dense, has a row for each document. So has a table, such as a DataFrame.
        y : ignored
        vocabulary : list, dict or CountVectorizer, optional
            The words of a matrix's columns. Without it they are a DataFrame's column names, or x0, x1, ...
        text : str or list of str, optional
            The table's columns of text, or its column of tokens.
        id : str or list, optional
            The table's column of ids, or the ids themselves. By default they are its index.
        metadata : list of str, or table, optional
            The table's other columns that effects and the report may use, or a table of them beside X.
        output : path, optional
            A folder in which to keep the run, as `lyre train` does. A run that is there is resumed.
            Without it, the run of documents that have text, id or metadata is kept in a temporary folder.
        overwrite : bool
            Replace the run in `output`.
        """
        self._train(Given(X, vocabulary, text, id, metadata), output, overwrite)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        vocabulary: Vocabulary | None = None,
        text: Names | None = None,
        id: Any = None,
        metadata: Any = None,
        output: PathName | None = None,
        overwrite: bool = False,
    ) -> NDArray[np.float64]:
        """The same as `fit` and then `transform`, but reads X once."""
        return self._infer(self._train(Given(X, vocabulary, text, id, metadata), output, overwrite))

    def transform(
        self, X: Any, *, vocabulary: Vocabulary | None = None, text: Names | None = None, metadata: Any = None
    ) -> NDArray[np.float64]:
        """Each document's share of each topic. Rows sum to 1, and depend on no other document.

        X may be of any kind that `fit` takes. Words are matched by spelling, and unknown ones are left out.
        Without `vocabulary`, a matrix has the columns of the one that was fitted, or else those of `words_`.
        Without `text`, a table has the columns of text that were fitted. `metadata` is a table beside X, for
        a model with covariates.
        """
        return self._infer(self._new_documents(Given(X, vocabulary, text, None, metadata)))

    def annotate(self, adata: Any, key: str = "topics") -> None:
        """Puts an AnnData's shares in obsm["X_topics"], and p(gene | topic) in varm["topics"].

        `key` takes the place of "topics". A gene that the model lacks gets zeros.
        """
        if not _anndata.is_anndata(adata):
            raise InputError(f"adata must be an AnnData, not a {type(adata).__name__}")
        shares = self._infer(self._new_documents(Given(adata)))
        _anndata.write(adata, key, shares, self.components_, self.words_, self._other_settings())

    def perplexity(
        self, X: Any, *, vocabulary: Vocabulary | None = None, text: Names | None = None, metadata: Any = None
    ) -> float:
        """Perplexity by document completion, as `lyre evaluate` measures it. Lower is better."""
        documents = self._new_documents(Given(X, vocabulary, text, None, metadata))
        perplexity, known, unknown = self._model.perplexity(documents, self._threads(), self.device != "cpu")
        _warn_if_unknown(known, unknown)
        return perplexity

    def score(self, X: Any, y: Any = None, *, vocabulary: Vocabulary | None = None) -> float:
        """The mean log-likelihood of a held-out token: minus the log of `perplexity`. Higher is better."""
        return -math.log(self.perplexity(X, vocabulary=vocabulary))

    def sweep(
        self,
        X: Any,
        n_components: Sequence[int],
        *,
        seeds: Sequence[int] | None = None,
        vocabulary: Vocabulary | None = None,
        text: Names | None = None,
        id: Any = None,
        metadata: Any = None,
        output: PathName | None = None,
        overwrite: bool = False,
    ) -> Any:
        """Trains with each number of topics and each seed, and returns the DataFrame of `lyre sweep`.

        The seeds are by default random_state and the next two. The other arguments are those of `fit`, and
        `lyre.report(output)` then shows the runs. This estimator stays as it is.
        """
        _printed.optional("pandas")
        given = Given(X, vocabulary, text, id, metadata)
        folder = Run(output)
        with clone(self)._training(given, output) as (documents, _, settings, job, listener):
            if job.size > 1 and output is None:
                raise InputError("the ranks of a sweep need an output folder that they share")
            topics = [_settings.whole("n_components", each, 1) for each in _tables.listed(n_components)]
            chains = [_settings.whole("seeds", each, 0) for each in _tables.listed(seeds)]
            settings["output"] = str(folder.path)
            table = _native.sweep(
                documents, settings, job.size > 1, bool(overwrite), listener, topics, chains
            )
        frame = _printed.frame_of(table)
        return frame.assign(suggested=frame["suggested"] == "yes")

    def save(self, path: PathName) -> None:
        """Writes a model file, which `lyre.load` and the `lyre` command take in place of a run."""
        check_is_fitted(self)
        _files.write_whole(path, self._model.to_bytes())

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """lda0, lda1, ..., or plsi0, plsi1, ..."""
        check_is_fitted(self)
        # Text comes in one column, whatever the number of its words.
        names: NDArray[Any] = super().get_feature_names_out(None if self._columns is None else input_features)
        return names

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
        self, given: Given, output: PathName | None, overwrite: bool, earlier: Path | None = None
    ) -> Documents:
        with self._training(given, output, earlier) as (documents, labels, settings, job, listener):
            # Ranks need not share a temporary folder.
            run = Run(output) if output is not None or (labels and job.size == 1 and not earlier) else None
            if run is not None:
                settings["output"] = str(run.path)
                run.labels = labels
                run.texts = documents if job.size == 1 and documents.are_texts else None
            model, used_gpu = _native.train(documents, settings, job.size > 1, bool(overwrite), listener)
        self._names = dict(enumerate(self.topic_names_)) if earlier else None
        self._adopt(model)
        self._run = run
        self.device_ = "cuda" if used_gpu else "cpu"
        self.trace_ = {name: np.array(column) for name, column in listener.trace.items()}
        is_guessed = (
            settings.get("corpus.language", "auto") == settings.get("corpus.stopwords", "auto") == "auto"
        )
        if is_guessed and set(self.languages_) - {"en"} and job.rank == 0 and not earlier:
            _printed.warn(
                f"the language of the texts was detected as {', '.join(self.languages_)}, and its stop "
                "words were removed; to choose, put corpus.language or corpus.stopwords in settings"
            )
        return documents

    def _continue(self, given: Given) -> None:
        model = self._model.to_bytes()
        with tempfile.TemporaryDirectory(prefix="lyre-") as folder:
            # Each rank has a copy, and their names must agree.
            earlier = Path(folder, hashlib.sha256(model).hexdigest())
            earlier.write_bytes(model)
            self._train(given, None, False, earlier)

    @contextmanager
    def _training(
        self, given: Given, output: PathName | None, earlier: Path | None = None
    ) -> Iterator[Training]:
        """What the block raises or is warned of is put in Python's terms."""
        job = _job.for_training(self.distributed)
        before = dict(self.__dict__)
        try:
            with _job.agreed(job):
                listener = Listener(self.verbose, job)
                settings, seed_is_drawn = self._config(output)
                if earlier is None:
                    documents, labels = self._labelled_documents(given, settings, job)
                else:
                    documents, labels = self._new_documents(given), None
                    settings |= {"model.continue_from": str(earlier), "model.seed_words": "none"}
            if job.size > 1:
                seed = _native.number_of_first_rank(int(settings["train.seed"]) if seed_is_drawn else 0)
                settings["train.seed"] = str(seed) if seed_is_drawn else settings["train.seed"]
            try:
                yield Training(documents, labels, settings, job, listener)
            except InputError as error:
                raise InputError(_settings.in_python_terms(str(error), self._PARAMETERS)) from None
            for line in dict.fromkeys(listener.warnings):
                _printed.warn(_settings.in_python_terms(line, self._PARAMETERS))
        except BaseException:
            # Checking X has already set attributes, which would not suit an earlier model.
            self.__dict__ = before
            raise

    def _config(self, output: PathName | None) -> tuple[dict[str, str], bool]:
        """The settings, and whether their seed was drawn at random."""
        values = {key: getattr(self, name) for key, name in self._PARAMETERS.items()}
        values["train.threads"] = _settings.threads_for(self.n_jobs) or None
        # A run in a folder can be resumed only with the seed that it began with.
        seed = 1 if self.random_state is None and output is not None else self.random_state
        seed_is_drawn = not isinstance(seed, numbers.Integral)
        values["train.seed"] = _settings.draw_seed(seed) if seed_is_drawn else seed
        values["model.type"] = self._TYPE
        own = {key: _settings.as_text(value) for key, value in values.items() if value is not None}
        if self.n_components is None:
            raise InputError("n_components must be a whole number, not None")
        return self._other_settings() | own, seed_is_drawn

    def _other_settings(self) -> dict[str, str]:
        elsewhere = {"model.type": "the estimator's class", "output": "fit's argument `output`"}
        return _settings.other_settings(self.settings, self._PARAMETERS | elsewhere)

    def _infer(self, documents: Documents) -> NDArray[np.float64]:
        shares = np.empty((len(documents), self._n_features_out))
        _warn_if_unknown(*self._model.infer(documents, self._threads(), self.device != "cpu", shares))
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
        if self._run is not None and self._run.is_temporary:
            del state["_run"]
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:
            state = state | {"_model": _native.Model.from_bytes(state["_model"])}
        super().__setstate__(state)


def _warn_if_unknown(known: int, unknown: int) -> None:
    if unknown > known:
        _printed.warn("most of the tokens in X are unknown to the model")
