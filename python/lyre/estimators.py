"""The estimators. Pickles name this module, so they stay in it."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from lyre import _native
from lyre._documents import Vocabulary
from lyre._estimator import TopicEstimator
from lyre._reading import Given
from lyre._run import Run
from lyre._settings import Seed
from lyre._tables import Names


class LDA(TopicEstimator):
    """Latent Dirichlet allocation by collapsed Gibbs sampling.

    Parameters
    ----------
    n_components : int, default=10
        The number of topics.
    doc_topic_prior : float, list of floats or None, default=None
        Alpha, for all topics or for each. None learns one for each.
    topic_word_prior : float or None, default=None
        Beta. None learns it.
    max_iter : int, default=200
        Each iteration samples every token once.
    n_jobs : int or None, default=None
        Threads. None and -1 take every core, or OMP_NUM_THREADS.
    device : {"auto", "cpu", "cuda"}, default="auto"
        "auto" trains on a GPU if there is one.
    distributed : bool, default=True
        Under mpirun or srun, train one model on all ranks' documents. False trains on this rank alone.
    random_state : int, RandomState, Generator or None, default=None
        One seed gives one model, given the same threads, ranks and device.
    verbose : bool or "auto", default="auto"
        "auto" shows a bar in a terminal or a notebook. True reports anywhere, and says what was removed.
    stop_words : list of str or None, default=None
        Words to remove, beside those of the texts' language or of corpus.stopwords.
    settings : dict or None, default=None
        Any other keys of the config, such as {"corpus.stopwords": "de", "corpus.min_documents": 2}.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_words)
        Each word's tokens in each topic, plus beta.
    words_ : ndarray of shape (n_words,)
        The words of those columns.
    languages_ : list of str
        The main languages of the texts, as ISO 639-1 codes. Empty for tokens and counts.
    doc_topic_prior_ : ndarray of shape (n_components,)
    topic_word_prior_ : float
    n_iter_ : int
    n_features_in_ : int
        The columns that `transform` expects of a matrix.
    device_ : {"cpu", "cuda"}
        What `fit` ran on.
    trace_ : dict of ndarray
        iteration, train_seconds, loglik_per_token and perplexity, with NaN where `fit` did not evaluate.
    """

    _TYPE = "lda"
    _PARAMETERS: ClassVar[dict[str, str]] = TopicEstimator._PARAMETERS | {
        "model.alpha": "doc_topic_prior",
        "model.beta": "topic_word_prior",
    }

    def __init__(
        self,
        n_components: int = 10,
        *,
        doc_topic_prior: float | Sequence[float] | None = None,
        topic_word_prior: float | None = None,
        max_iter: int = 200,
        n_jobs: int | None = None,
        device: str = "auto",
        distributed: bool = True,
        random_state: Seed = None,
        verbose: bool | int | str = "auto",
        stop_words: Collection[str] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.n_components = n_components
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.device = device
        self.distributed = distributed
        self.random_state = random_state
        self.verbose = verbose
        self.stop_words = stop_words
        self.settings = settings

    def partial_fit(
        self, X: Any, y: Any = None, *, vocabulary: Vocabulary | None = None, text: Names | None = None
    ) -> "LDA":
        """Learns from more documents, for max_iter iterations. The first call is `fit`.

        Earlier documents' counts stay as they are, so topics keep their numbers and names, and the priors
        their values. New words join the vocabulary if they pass its filters among these documents.
        """
        if self.__sklearn_is_fitted__():
            self._continue(Given(X, vocabulary, text))
            return self
        return self.fit(X, vocabulary=vocabulary, text=text)

    def _adopt(self, model: _native.Model) -> None:
        super()._adopt(model)
        self.doc_topic_prior_ = np.array(model.alpha)
        self.topic_word_prior_ = model.beta


class PLSI(TopicEstimator):
    """Probabilistic latent semantic indexing by expectation-maximisation.

    Parameters
    ----------
    n_components : int, default=10
        The number of topics.
    tempering : float, default=1.0
        The power of tempered EM, from 0.1 to 1. Below 1 it resists overfitting.
    max_iter : int, default=200
        Steps of EM.
    n_jobs, device, distributed, random_state, verbose, stop_words, settings
        As for LDA.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_words)
        Each word's expected tokens in each topic, plus the smoothing that new documents need.
    words_, n_iter_, n_features_in_, device_, trace_
        As for LDA.
    """

    _TYPE = "plsi"
    _PARAMETERS: ClassVar[dict[str, str]] = TopicEstimator._PARAMETERS | {"train.tempering": "tempering"}

    def __init__(
        self,
        n_components: int = 10,
        *,
        tempering: float = 1.0,
        max_iter: int = 200,
        n_jobs: int | None = None,
        device: str = "auto",
        distributed: bool = True,
        random_state: Seed = None,
        verbose: bool | int | str = "auto",
        stop_words: Collection[str] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.n_components = n_components
        self.tempering = tempering
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.device = device
        self.distributed = distributed
        self.random_state = random_state
        self.verbose = verbose
        self.stop_words = stop_words
        self.settings = settings


def load(run: str | os.PathLike[str]) -> LDA | PLSI:
    """A fitted estimator from a run's folder or a model file, wherever it was trained.

    It prepares text as its training did. Of its parameters, only n_components and max_iter are the run's.
    """
    model = _native.Model.of_run(os.fspath(run))
    kind = PLSI if model.type == "plsi" else LDA
    estimator = kind(n_components=len(model.alpha), max_iter=model.iteration)
    estimator._adopt(model)
    estimator._run = Run(run) if Path(run).is_dir() else None
    return estimator
