"""What a fitted estimator has found, as DataFrames."""

import json
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from lyre import _documents, _native, _printed, _settings
from lyre._documents import Vocabulary
from lyre._files import PathName
from lyre._native import InputError
from lyre._report import Report
from lyre._run import Run
from lyre._tables import Names, as_cell, listed


class Findings:
    """A part of every estimator."""

    n_jobs: int | None
    words_: NDArray[Any]
    _model: _native.Model
    _columns: list[str] | None
    _n_features_out: int
    # Earlier releases' pickles have neither.
    _run: Run | None = None
    _names: Mapping[int, str] | None = None

    def top_words(
        self, n_words: int = 10, *, rank: str = "frequency", vocabulary: Vocabulary | None = None
    ) -> list[list[str]]:
        """For each topic, up to `n_words` words, the best first.

        `rank` is "frequency", "relevance" or "frex". `vocabulary` names the columns of the matrix that was
        fitted, if `fit` was not told them; it may be the CountVectorizer that came before in a pipeline.
        """
        return [[word for word, _ in topic] for topic in self._ranked(n_words, rank, vocabulary)]

    def words(
        self, n_words: int = 10, *, rank: str = "frequency", vocabulary: Vocabulary | None = None
    ) -> Any:
        """The same as a DataFrame: topic, name, rank, word, and its tokens in the topic."""
        rows = [
            (topic, place, word, tokens)
            for topic, words in enumerate(self._ranked(n_words, rank, vocabulary))
            for place, (word, tokens) in enumerate(words, start=1)
        ]
        return self._named(_pandas().DataFrame(rows, columns=["topic", "rank", "word", "tokens"]), vocabulary)

    def topics(
        self, n_words: int = 10, *, rank: str = "frequency", vocabulary: Vocabulary | None = None
    ) -> Any:
        """A row for each topic: topic, name, weight (its share of all tokens) and words."""
        words = [", ".join(topic) for topic in self.top_words(n_words, rank=rank, vocabulary=vocabulary)]
        columns = {"topic": range(len(words)), "weight": self._model.topic_shares(), "words": words}
        return self._named(_pandas().DataFrame(columns), vocabulary)

    @property
    def topic_names_(self) -> list[str]:
        """As `name_topics` or the run's topic-names.tsv gives them, and empty where neither does."""
        check_is_fitted(self)
        topics = self._n_features_out
        saved = _native.topic_names(self._run.path, topics) if self._run else [""] * topics
        return [(self._names or {}).get(topic, name) for topic, name in enumerate(saved)]

    def name_topics(self, names: Mapping[int, str] | Sequence[str]) -> None:
        """Names some topics, or all in order, in this estimator's tables and report. No file is written."""
        check_is_fitted(self)
        given = dict(names.items() if hasattr(names, "items") else enumerate(listed(names)))
        last = self._n_features_out - 1
        for topic, name in given.items():
            if (
                not isinstance(topic, numbers.Integral)
                or not 0 <= int(topic) <= last
                or not isinstance(name, str)
            ):
                raise InputError(
                    f"names must give strings to topics from 0 to {last}, not {name!r} to {topic!r}"
                )
        self._names = {**(self._names or {}), **given}

    def shares(self) -> Any:
        """The training documents' shares, as in doc-topics.tsv. The index is their ids.

        A column has its topic's name, or else topic_0, topic_1, ...
        """
        run = self._kept_run()
        ids, table = _native.shares(run.path, self._threads())
        index = _pandas().Index(run.given_ids(ids))
        if index.nlevels == 1:
            index.name = run.labels.id_name if run.labels else "id"
        columns = [name or f"topic_{topic}" for topic, name in enumerate(self.topic_names_)]
        return _pandas().DataFrame(table, index=index, columns=columns)

    def documents(
        self,
        topic: int | str | None = None,
        top: int = 10,
        *,
        by_share: bool = False,
        corpus: PathName | None = None,
    ) -> Any:
        """The strongest documents of a topic, or of each, with their text. See `lyre documents`."""
        run = self._kept_run()
        if self.topic_names_.count(topic) == 1:  # type: ignore[arg-type]
            topic = self.topic_names_.index(str(topic))
        arguments = (None if topic is None else str(topic), _settings.whole("top", top, 0), bool(by_share))
        table = _printed.output_of(
            _native.documents, run.path, *arguments, corpus, run.texts, self._threads()
        )
        frame = _printed.frame_of(table, texts=["id", "words", "text"]).drop(columns="name")
        return self._named(frame.assign(id=run.given_ids(list(frame["id"]))))

    def coherence(self, n_words: int = 10, *, c_v: bool = False) -> Any:
        """Each topic's npmi, u_mass and exclusivity, in the training documents. See `lyre evaluate`."""
        arguments = (
            self._kept_run().path,
            _settings.whole("n_words", n_words, 2),
            bool(c_v),
            self._threads(),
        )
        topics = json.loads(_printed.output_of(_native.evaluate, *arguments))["per_topic"]
        return self._named(_pandas().DataFrame(topics).drop(columns="words"))

    def effects(
        self, by: Names, *, cluster: str | None = None, baseline: Mapping[str, Any] | None = None
    ) -> Any:
        """Each topic's share regressed on metadata, as by `lyre effects`.

        Parameters
        ----------
        by : str or list of str
            Columns, each perhaps within s() for a smooth trend, factor() for categories, or dmy() or mdy().
        cluster : str, optional
            A column whose groups, and not their documents, are independent.
        baseline : dict, optional
            For a column of categories, the one that the others are set against.

        Returns
        -------
        DataFrame of topic, name, term, estimate, std_error, low, high, p_value and q_value.
        """
        levels = [f"{column}={as_cell(level)}" for column, level in (baseline or {}).items()]
        return self._named(_printed.frame_of(self._regress(by, cluster, levels, False), texts=["term"]))

    def shares_by(self, by: Names, *, cluster: str | None = None) -> Any:
        """The expected shares at each level or along each trend of the same regression.

        The columns are topic, name, column, value, documents, estimate, std_error, low and high.
        """
        return self._named(_printed.frame_of(self._regress(by, cluster, [], True), texts=["column"]))

    def report(
        self,
        *,
        by: Names | None = None,
        cluster: str | None = None,
        dates: str = "auto",
        corpus: PathName | None = None,
    ) -> Report:
        """The page of `lyre report`, which a notebook shows in place. The arguments are its options."""
        run = self._kept_run()
        options = (listed(by), cluster or "", dates, self.topic_names_, corpus, run.texts, self._threads())
        return Report(_printed.output_of(_native.report, [run.path], *options), [run.path])

    def _threads(self) -> int:
        return _settings.threads_for(self.n_jobs)

    def _ranked(
        self, n_words: int, rank: str, vocabulary: Vocabulary | None
    ) -> list[list[tuple[str, float]]]:
        check_is_fitted(self)
        most = min(_settings.whole("n_words", n_words, 1), len(self.words_))
        spellings = self.words_.tolist()
        if vocabulary is not None:
            columns, words = self._columns or spellings, _documents.word_list(vocabulary)
            if len(words) != len(columns):
                raise InputError(
                    f"the model has {len(columns)} columns, but the vocabulary {len(words)} words"
                )
            renamed = dict(zip(columns, words, strict=True))
            spellings = [renamed.get(word, word) for word in spellings]
        topics = self._model.ranked_words(rank, most, self._threads())
        return [[(spellings[word], tokens) for word, tokens in topic] for topic in topics]

    def _named(self, frame: Any, vocabulary: Vocabulary | None = None) -> Any:
        """A topic that has no name goes by its first words."""
        words = self.top_words(3, vocabulary=vocabulary)
        names = [name or ", ".join(first) for name, first in zip(self.topic_names_, words, strict=True)]
        frame.insert(1, "name", [names[topic] for topic in frame["topic"]])
        return frame

    def _kept_run(self) -> Run:
        check_is_fitted(self)
        if self._run is None:
            raise InputError(
                "this estimator has a model, but not its documents: fit a table, as in "
                "fit(table, text='text'), or give fit an output folder, which a pickle remembers"
            )
        saved = self._run.path / "model.lyre"
        if not saved.is_file() or saved.read_bytes() != self._model.to_bytes():
            raise InputError(f"{self._run.path}: no longer holds this model; lyre.load opens the one there")
        return self._run

    def _regress(self, by: Names, cluster: str | None, baselines: list[str], curves: bool) -> str:
        run = self._kept_run()
        if not (run.path / "doc-metadata.tsv").exists():
            raise InputError("the run has no metadata: name its columns, as in fit(..., metadata=['year'])")
        run.regressions = run.regressions or _native.Regressions(run.path, self._threads())
        return _printed.output_of(run.regressions.table, listed(by), cluster or "", baselines, curves)


def _pandas() -> Any:
    return _printed.optional("pandas")
