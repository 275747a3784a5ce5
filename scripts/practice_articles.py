#!/usr/bin/env python3
"""Writes made-up articles for the tutorial, from the folder of `lyre generate --sample`.

articles.csv has the years 2010 to 2024, over which each theme rises or falls; new-articles.csv has 2025.
"""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path

FIRST_YEAR = 2010
YEARS = 15
NEW_SHARE = 0.1


def read_documents(sample: Path) -> dict[str, list[str]]:
    words = (sample / "vocab.txt").read_text().split()
    documents: dict[str, list[str]] = defaultdict(list)
    for line in (sample / "docword.txt").read_text().splitlines()[3:]:
        document, word, count = line.split()
        documents[document] += [words[int(word) - 1]] * int(count)
    return documents


def main_themes(sample: Path) -> dict[str, int]:
    themes = {}
    for line in (sample / "planted-doc-topics.tsv").read_text().splitlines()[1:]:
        document, *pairs = line.split()
        themes[document] = max((int(count), int(theme)) for theme, count in (p.split(":") for p in pairs))[1]
    return themes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path)
    sample = parser.parse_args().sample
    draw = random.Random(1)
    themes = main_themes(sample)
    old: list[list[object]] = []
    new: list[list[object]] = []
    for document, tokens in read_documents(sample).items():
        draw.shuffle(tokens)
        peak = YEARS * themes[document] / max(themes.values())
        is_new = draw.random() < NEW_SHARE
        year = FIRST_YEAR + (YEARS if is_new else int(draw.triangular(0, YEARS, peak)))
        title = " ".join(tokens[:4]).capitalize()
        (new if is_new else old).append([f"article-{document}", year, title, " ".join(tokens)])
    for name, rows in ("articles.csv", old), ("new-articles.csv", new):
        with Path(name).open("x", newline="") as file:
            csv.writer(file).writerows([["id", "year", "title", "text"], *rows])


if __name__ == "__main__":
    main()
