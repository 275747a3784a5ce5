"""UCI bag-of-words files, as the benchmarks read them."""

import gzip
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray


def open_text(path: Path) -> TextIO:
    return gzip.open(path, "rt", encoding="utf-8") if path.suffix == ".gz" else path.open(encoding="utf-8")


@dataclass(frozen=True)
class UciCorpus:
    docword: Path
    vocab: Path

    @classmethod
    def beside(cls, docword: Path) -> "UciCorpus":
        """Finds vocab.NAME.txt, plain or gzip, next to docword.NAME.txt."""
        name = docword.name.replace("docword.", "vocab.", 1).removesuffix(".gz")
        for vocab in (docword.with_name(name), docword.with_name(name + ".gz")):
            if docword.is_file() and docword.name.startswith("docword.") and vocab.is_file():
                return cls(docword.resolve(), vocab.resolve())
        raise SystemExit(f"{docword}: expected a file named docword.NAME.txt with vocab.NAME.txt beside it")

    def words(self) -> list[str]:
        with open_text(self.vocab) as file:
            return ["_".join(line.split()) for line in file if line.strip()]

    def documents(self) -> Iterator[NDArray[np.int64]]:
        """Each document's word ids from 0, one for each token. Empty documents are left out."""
        with open_text(self.docword) as file:
            entries = np.loadtxt(file, dtype=np.int64, skiprows=3, ndmin=2)
        entries = entries[np.argsort(entries[:, 0], kind="stable")]
        for document in np.split(entries, np.flatnonzero(np.diff(entries[:, 0])) + 1):
            yield np.repeat(document[:, 1] - 1, document[:, 2])

    def write_lines(self, path: Path) -> None:
        """One line for each document: two ids and its words, which every peer can read."""
        words = np.array(self.words(), dtype=object)
        with path.open("w", encoding="utf-8") as file:
            for number, tokens in enumerate(self.documents()):
                file.write(f"{number} x {' '.join(words[tokens])}\n")
