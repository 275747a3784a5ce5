"""lyre-mallet, run and parsed as MALLET's wrappers do."""

import gzip
import math
from collections import Counter
from xml.etree import ElementTree

import pandas as pd
import pytest
from conftest import Lyre

THEMES = [["Bakers", "knead", "dough", "ovens"], ["comets", "pass", "planets", "orbits"]]
LINES = [f"d{row} label {' '.join(THEMES[row % 2] * 3)}\n" for row in range(40)] + ["empty label \n"]
IMPORT = ["import-file", "--keep-sequence", "--input", "docs.txt", "--output", "docs.mallet"]
TRAIN = ["train-topics", "--input", "docs.mallet", "--num-topics", "2", "--num-threads", "1"]


@pytest.fixture
def mallet(program, tmp_path):
    (tmp_path / "docs.txt").write_text("".join(LINES))
    command = Lyre(program.with_name("lyre-mallet"), tmp_path)
    command.environment["LYRE_MALLET_SETTINGS"] = "train.device=cpu"
    return command


def rows(path, separator="\t"):
    return [line.split(separator) for line in path.read_text().splitlines()]


def state(path):
    """Its alphas, its beta, and its rows."""
    _, alpha, beta, *lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    return [*map(float, alpha.split()[2:])], float(beta.split()[2]), [line.split(" ") for line in lines]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_wrappers_whole_job_gives_files_that_agree(mallet, tmp_path, ranks):
    mallet(*IMPORT, "--preserve-case", "--token-regex", r"\S+", "--remove-stopwords", ranks=ranks)
    flags = """--alpha 1 --beta 0.1 --optimize-interval 0 --num-iterations 30 --random-seed 555
        --doc-topics-threshold 0.0 --output-state state --output-doc-topics shares --output-topic-keys keys
        --inferencer-filename model --word-topic-counts-file counts --topic-word-weights-file weights
        --diagnostics-file diagnostics --num-top-words 4"""
    mallet(*TRAIN, *flags.split(), ranks=ranks)
    alpha, beta, tokens = state(tmp_path / "state")
    assert (alpha, beta) == ([0.5, 0.5], 0.1)
    words = THEMES[0] + THEMES[1]
    assert [token[:5] for token in tokens] == [
        [str(row), "NA", str(at), str(words.index(word)), word]
        for row, line in enumerate(LINES)
        for at, word in enumerate(line.split()[2:])
    ]
    by_document = Counter((row, topic) for row, *_, topic in tokens)
    by_word = Counter((word, topic) for *_, word, topic in tokens)
    for (row, name, *shares), line in zip(rows(tmp_path / "shares"), LINES, strict=True):
        assert name == line.split()[0]
        assert [*map(float, shares)] == [(by_document[row, k] + 0.5) / (len(line.split()) - 1) for k in "01"]
    assert {(word, k): float(weight) for k, word, weight in rows(tmp_path / "weights")} == {
        (word, k): by_word[word, k] + 0.1 for word in words for k in "01"
    }
    counts = rows(tmp_path / "counts", " ")
    assert {(word, pair[0]): int(pair[2:]) for _, word, *pairs in counts for pair in pairs} == by_word
    assert sorted(sorted(top.split()) for *_, top in rows(tmp_path / "keys")) == sorted(map(sorted, THEMES))
    for topic in ElementTree.parse(tmp_path / "diagnostics").getroot():
        assert float(topic.get("tokens")) == sum(by_word[word, topic.get("id")] for word in words)
        assert [word.get("docs") for word in topic] == ["20"] * 4

    (tmp_path / "new.txt").write_text("0 0 Bakers knead rye dough\n1 0 \n2 0 comets orbits\n")
    mallet(*IMPORT, "--input", "new.txt", "--output", "new", "--use-pipe-from", "docs.mallet", ranks=ranks)
    mallet(
        "infer-topics", "--input", "new", "--inferencer", "model", "--output-doc-topics", "out", ranks=ranks
    )
    header, *inferred = rows(tmp_path / "out")
    assert header == ["#doc name topic proportion ..."]
    food = 2 + int(by_word["dough", "1"] > by_word["dough", "0"])
    assert [float(row[food]) for row in inferred] == pytest.approx([3.5 / 4, 0.5, 0.5 / 3], abs=0.02)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_state_is_restored_and_measured_as_mallet_does(mallet, tmp_path, ranks):
    """The figures are those of MALLET 2.0.8 for this state."""
    (tmp_path / "docs.txt").write_text(
        "a x The Café <b>Bäcker</b> Straße knead e-mail dough&amp; don’t ΟΔΟΣ\n"  # noqa: RUF001
        "b y pass planets comets\nc z 12\nd z comets dough\n"
    )
    words = "the café bäcker straße knead e-mail dough&amp don’t οδος pass planets comets comets dough"  # noqa: RUF001
    lines = [
        f"0 a file 0 0 {word} {topic}\n" for word, topic in zip(words.split(), "10000110100000", strict=True)
    ]
    (tmp_path / "given").write_text("#doc\n#alpha : 2.5 2.5 \n#beta : 1.0E-2\n" + "".join(lines))
    mallet(*IMPORT)
    flags = """--input docs.mallet --input-state given --no-inference true --num-top-words 3
        --diagnostics-file xml --output-doc-topics shares --doc-topics-threshold 0.45
        --output-state state --evaluator-filename model"""
    mallet("train-topics", *flags.split(), ranks=ranks)
    assert [row[4:] for row in state(tmp_path / "state")[2]] == [line.split()[5:] for line in lines]
    assert rows(tmp_path / "shares")[1:3] == [
        ["0", "a", "0", "0.5357142857142857", "1", "0.4642857142857143", ""],
        ["1", "b", "0", "0.6875", ""],
    ]
    first, second = ElementTree.parse(tmp_path / "xml").getroot()
    assert " ".join(first.attrib.values()) == (
        "0 10.0000 1.0297 6.0000 -5.9915 0.4010 0.3365 8.3333 0.0000 1.0000 1.0000 1.0000 0.9802"
    )
    assert (
        " ".join(first[1].attrib.values())
        == "2 1 0.10000 0.30000 1 5.0000 -0.6882 0.0262 0.0336 0.0000 0.9763"
    )
    assert [word.text for word in second] == ["οδος", "dough&amp", "e-mail"]

    flags = (
        "--input docs.mallet --evaluator model --num-particles 5000 --random-seed 1 --output-doc-probs logs"
    )
    total = float(mallet("evaluate-topics", *flags.split(), ranks=ranks).stdout)
    logs = [float(log) for (log,) in rows(tmp_path / "logs")]
    comets, dough = (2.01 / 10.13, 0.01 / 4.13), (1.01 / 10.13, 0.01 / 4.13)
    exact = sum(comets[j] / 2 * dough[k] * (2.5 + (j == k)) / 6 for j in (0, 1) for k in (0, 1))
    assert logs[2:] == pytest.approx([0, math.log(exact)], abs=0.005)
    assert total == pytest.approx(sum(logs))


def test_priors_are_learned_only_after_the_burn_in_and_a_model_goes_on(mallet, tmp_path):
    mallet(*IMPORT)
    learning = [*TRAIN, "--optimize-interval", "10", "--random-seed", "1", "--output-state", "state"]
    mallet(*learning, "--num-iterations", "200")
    assert state(tmp_path / "state")[:2] == ([2.5, 2.5], 0.01)
    # dariah leaves --num-threads bare.
    mallet(*learning, "--num-iterations", "220", "--output-model", "model", "--num-threads")
    learned = state(tmp_path / "state")
    assert max(learned[0]) < 1
    (tmp_path / "flags").write_text("input-model = model\nnum-iterations = 0\noutput-state = again\n")
    mallet("train-topics", "--config", "flags", "--input", "docs.mallet")
    assert state(tmp_path / "again") == learned


def test_pycistopics_and_dariahs_files_parse_as_tables(mallet, tmp_path):
    """Both read with pandas, and would take a header or a trailing tab for data."""

    def read(name, sep="\t", **options):
        return pd.read_csv(tmp_path / name, sep=sep, header=None, **options)

    (tmp_path / "regions.txt").write_text("0\t0\t0 10 7\n1\t0\t\n2\t0\t7 123456\n")
    mallet(*IMPORT, "--input", "regions.txt", "--preserve-case", "--token-regex", r"\S+")
    flags = """--alpha 50 --beta 0.1 --optimize-interval 0 --num-iterations 150 --doc-topics-threshold 0.0
        --random-seed 555 --output-doc-topics shares --output-state state.gz --output-topic-keys keys
        --inferencer-filename model --word-topic-counts-file counts"""
    mallet(*TRAIN, *flags.split())
    assert state(tmp_path / "state.gz")[0] == [25, 25]
    assert read("state.gz", " ", skiprows=3)[4].tolist() == [0, 10, 7, 7, 123456]
    assert read("shares").shape == (3, 4) and read("shares").iloc[1].tolist() == [1, 1, 0.5, 0.5]
    counts = rows(tmp_path / "counts", " ")
    assert [(word, sum(int(pair.split(":")[1]) for pair in pairs)) for _, word, *pairs in counts] == [
        ("0", 1),
        ("10", 1),
        ("7", 2),
        ("123456", 1),
    ]

    mallet(*IMPORT)
    flags = """--input docs.mallet --num-topics 2 --alpha 0.1 --beta 0.01 --num-iterations 50 --num-threads
        --num-top-words 200 --output-doc-topics shares --output-topic-keys keys
        --topic-word-weights-file weights --word-topic-counts-file counts"""
    assert mallet("train-topics", *flags.split()).stdout == ""  # dariah does not drain it.
    assert read("shares")[[2, 3]].sum(axis=1).tolist() == pytest.approx([1] * 41)
    assert read("shares").shape == (41, 4) and read("keys").shape == (2, 3)
    weights = read("weights").pivot(index=0, columns=1, values=2)
    assert weights.sum().to_dict() == pytest.approx(
        {word.lower(): 60.02 for theme in THEMES for word in theme}
    )


def test_folders_are_imported(lyre, mallet, tmp_path):
    for name, text in {"a/1 x.txt": "<p class='big'>The bakers knead</p>", "b/2.txt": "comets pass"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    (tmp_path / "stop").write_text("PASS")
    flags = "--input a b --output docs.mallet --skip-html --remove-stopwords TRUE --extra-stopwords stop"
    lyre("mallet", "import-dir", *flags.split())
    mallet(*TRAIN, "--num-iterations", "1", "--output-state", "state", "--output-doc-topics", "shares")
    assert [row[4] for row in state(tmp_path / "state")[2]] == ["bakers", "knead", "comets"]
    assert [row[1] for row in rows(tmp_path / "shares")] == [
        f"file:{tmp_path}/a/1%20x.txt",
        f"file:{tmp_path}/b/2.txt",
    ]


def test_what_is_not_honoured_is_refused(mallet, tmp_path):
    mallet(*IMPORT)
    (tmp_path / "java").write_bytes(b"\xac\xed\x00\x05sr")
    (tmp_path / "other").write_text("#alpha : 1 1\n#beta : 1\n0 NA 0 0 fig 0\n")
    for flags, cause in {
        "--input java": "MALLET's own Java files",
        "--xml-topic-report x": "not among the flags",
        "--num-icm-iterations 5": "only as 0",
        "--optimize-interval 5 --use-symmetric-alpha": "an alpha for each topic",
        "--num-topics many": "--num-topics must be",
        "--input-state other": "other:3: the state has the word 'fig'",
        "--output-state docs.mallet": "is an input",
        "--output-state x --output-model ./x": "two outputs",
        "--output-state missing/x": "cannot write",
    }.items():
        assert cause in mallet(*TRAIN, *flags.split(), status=2).stderr
    assert "'fig'" in mallet(*TRAIN, "--input-state", "other", ranks=3, status=2).stderr
