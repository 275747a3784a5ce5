"""The command line itself, and `lyre generate`."""

import re

import numpy as np
import pytest


def test_every_command_has_help_with_an_example(lyre):
    listing = lyre("--help").stdout.split("Commands:")[1].split("Example:")[0]
    commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    assert "generate" in commands
    for command in commands:
        assert f"lyre {command}" in lyre(command, "--help").stdout.split("Example:")[1]


def test_the_version_lists_features_once(lyre):
    text = lyre("--version", ranks=2).stdout
    assert len(re.findall(r"lyre \d+\.\d+\.\d+", text)) == 1
    assert re.search(r"CUDA: (yes|no)", text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a command"),
        (["genrate"], "did you mean generate?"),
        (["generate"], "--output is required"),
        (["generate", "--output", "x", "--tokens", "-1"], "--tokens must be a whole number"),
        (["generate", "--output", "x", "--topics", "9", "--words", "8"], "--words must be from 9"),
        (["generate", "--output", "x", "--sample", "--topics", "3"], "takes only --seed"),
        (["generate", "--output", "x", "--colour"], "--colour"),
    ],
)
def test_bad_usage_exits_with_2(lyre, arguments, message):
    result = lyre(*arguments, status=2)
    assert message in result.stderr
    assert not result.stdout


def test_an_error_is_said_once_and_overwrites_nothing(lyre, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert lyre("generate", "--output", ".", ranks=3, status=2).stderr.count("exists") == 1
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_a_generated_corpus_has_its_sizes_zipfs_law_and_its_topics(lyre, tmp_path):
    sizes = ["--tokens", "600001", "--documents", "3000", "--words", "5000", "--topics", "7", "--mixing", "0"]
    lyre("generate", "--output", "a", *sizes)
    lyre("generate", "--output", "b", *sizes)
    text = (tmp_path / "a/docword.txt").read_text()
    assert text == (tmp_path / "b/docword.txt").read_text()

    numbers = np.array(text.split(), dtype=np.int64)
    documents, words, counts = numbers[3:].reshape(-1, 3).T
    assert list(numbers[:3]) == [3000, 5000, len(counts)]
    assert counts.sum() == 600001
    assert len((tmp_path / "a/vocab.txt").read_text().split()) == 5000

    # Under Zipf's law each tenfold step in rank holds the same share.
    law = 1 / np.arange(1, 5001)
    frequencies = np.bincount(words - 1, counts, 5000)
    for start, end in [(0, 5), (5, 50), (50, 500), (500, 5000)]:
        assert frequencies[start:end].sum() / 600001 == pytest.approx(
            law[start:end].sum() / law.sum(), rel=0.05
        )

    planted = np.zeros((3000, 7))
    for line in (tmp_path / "a/planted-doc-topics.tsv").read_text().splitlines()[1:]:
        document, *pairs = line.split()
        for pair in pairs:
            topic, tokens = map(int, pair.split(":"))
            planted[int(document) - 1, topic] = tokens
    np.subtract.at(planted, (documents - 1, (words - 1) % 7), counts)
    assert not planted.any()
