from collections.abc import Sequence
from os import PathLike
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

version: str

_Path = str | PathLike[str]
# What a command prints, and its warnings.
_Printed = tuple[str, list[str]]

class Error(RuntimeError): ...
class InputError(Error, ValueError): ...

class Documents:
    @staticmethod
    def from_texts(texts: list[Any], /) -> Documents: ...
    @staticmethod
    def from_tokens(documents: list[Any], /) -> Documents: ...
    @staticmethod
    def from_counts(
        offsets: NDArray[np.uint64],
        words: NDArray[np.uint32],
        counts: NDArray[np.uint32],
        vocabulary: list[str],
        /,
    ) -> Documents: ...
    def label(self, metadata_names: list[str], cells: list[str], /) -> None:
        """For each document, an id and then its metadata."""
    def name_columns(self, text: list[str], id: str, /) -> None: ...
    stop_words: list[str]
    @property
    def are_texts(self) -> bool: ...
    def __len__(self) -> int: ...

class Model:
    @staticmethod
    def of_run(run: str | PathLike[str], /) -> Model: ...
    @staticmethod
    def from_bytes(file: bytes, /) -> Model: ...
    def to_bytes(self) -> bytes: ...
    @property
    def type(self) -> str: ...
    @property
    def iteration(self) -> int: ...
    @property
    def alpha(self) -> list[float]: ...
    @property
    def beta(self) -> float: ...
    def languages(self) -> list[str]: ...
    def vocabulary(self) -> list[str]: ...
    def covariates(self) -> list[str]: ...
    def text_columns(self) -> list[str]: ...
    def topic_shares(self) -> list[float]: ...
    def ranked_words(self, rank: str, most: int, threads: int, /) -> list[list[tuple[int, float]]]: ...
    def add_weights_to(self, topics_by_words: NDArray[np.float64], /) -> None: ...
    def infer(
        self, documents: Documents, threads: int, may_use_gpu: bool, shares: NDArray[np.float64], /
    ) -> tuple[int, int]:
        """Returns how many tokens were known, and how many unknown."""
    def perplexity(self, documents: Documents, threads: int, may_use_gpu: bool, /) -> tuple[float, int, int]:
        """The same two follow it."""

class _Listener(Protocol):
    columns: int
    shows_steps: bool
    shows_notes: bool
    def write(self, text: str, /) -> None: ...
    def pass_over(self, line: str, /) -> None: ...
    def warn(self, line: str, /) -> None: ...
    def step(
        self, iteration: int, seconds: float, loglik: float | None, perplexity: float | None, /
    ) -> None: ...

def join_job() -> tuple[int, int]:
    """Returns this rank, and how many there are."""

def agree(failure: str, /) -> None:
    """Raises the first rank's failure that is not empty, on every rank."""

def number_of_first_rank(number: int, /) -> int: ...
def train(
    documents: Documents, settings: dict[str, str], distributed: bool, overwrite: bool, listener: _Listener, /
) -> tuple[Model, bool]:
    """Returns the model, and whether a GPU trained it."""

def sweep(
    documents: Documents,
    settings: dict[str, str],
    distributed: bool,
    overwrite: bool,
    listener: _Listener,
    topics: list[int],
    seeds: list[int],
    /,
) -> str: ...
def search(run: _Path, query: str | None, like: str | None, top: int, blend: float | None, /) -> _Printed: ...
def documents(
    run: _Path,
    topic: str | None,
    top: int,
    by_share: bool,
    corpus: _Path | None,
    texts: Documents | None,
    threads: int,
    /,
) -> _Printed: ...
def evaluate(run: _Path, top_words: int, c_v: bool, threads: int, /) -> _Printed: ...
def report(
    folders: Sequence[_Path],
    by: list[str],
    cluster: str,
    dates: str,
    names: list[str],
    corpus: _Path | None,
    texts: Documents | None,
    threads: int,
    /,
) -> _Printed: ...
def shares(run: _Path, threads: int, /) -> tuple[list[str], NDArray[np.float64]]: ...
def topic_names(run: _Path, topics: int, /) -> list[str]: ...
def read_cells(row: str, /) -> list[str]: ...

class Regressions:
    def __init__(self, run: _Path, threads: int, /) -> None: ...
    def table(self, by: list[str], cluster: str, baselines: list[str], curves: bool, /) -> _Printed: ...

def check_output(output: _Path, runs: Sequence[_Path], /) -> None: ...
def end_idle_threads() -> None: ...
