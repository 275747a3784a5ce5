"""`lyre export` and `lyre topics`, and the files of earlier releases."""

import gzip
import shutil
import subprocess

import pytest
from runs import (
    ROOT,
    check_run,
    export_state,
    flip_bit,
    messages,
    random_corpus,
    read_model,
    snapshot,
    table,
    truncate,
    write_corpus,
)

EXPORT = ["export", "run", "--format", "mallet-state", "--output"]


def test_the_state_needs_no_corpus(lyre, tmp_path):
    settings = write_corpus(tmp_path, [{2: 2}, {}, {0: 1, 2: 1}], ["a", "b", "c"])
    lyre("train", *settings, "model.topics=1", "model.alpha=0.5", "model.beta=0.01", "output=run", ranks=2)
    (tmp_path / "corpus.txt").unlink()
    expected = (
        "#doc source pos typeindex type topic\n#alpha : 0.5 \n#beta : 0.01\n"
        "0 NA 0 0 c 0\n0 NA 1 0 c 0\n2 NA 0 1 a 0\n2 NA 1 0 c 0\n"
    )
    lyre(*EXPORT, "state.txt", ranks=2)
    lyre(*EXPORT, "state.gz")
    assert (tmp_path / "state.txt").read_text() == expected
    assert gzip.decompress((tmp_path / "state.gz").read_bytes()).decode() == expected
    assert lyre(*EXPORT, "/dev/stdout").stdout == expected
    assert export_state(lyre, "run", "--keep-word-ids").words == [2, 2, 0, 2]


def test_awkward_words_stay_in_their_columns(lyre, tmp_path):
    words = ["=1+1", "new york", "no\u00a0break", '"quoted', "naïve"]
    settings = write_corpus(tmp_path, [{0: 5, 1: 4, 2: 3, 3: 2, 4: 1}], words)
    lyre("train", *settings, "model.topics=1", "train.iterations=1", "output=run")
    assert list(check_run(lyre, "run").spellings.values()) == [
        "=1+1",
        "new_york",
        "no_break",
        '"quoted',
        "naïve",
    ]
    assert table(tmp_path / "run/topics.tsv")[1] == ["0", "1", "'=1+1 new_york no_break \"quoted naïve"]
    assert read_model(tmp_path / "run/model.lyre")[0] == words


@pytest.mark.skipif(not shutil.which("mallet"), reason="MALLET is not on PATH")
def test_mallet_takes_the_state_in(lyre, tmp_path):
    lyre("train", *random_corpus(tmp_path), "model.topics=4", "train.iterations=5", "output=run")
    state = export_state(lyre, "run")
    texts: list[list[str]] = [[] for _ in range(60)]
    for document, word in zip(state.documents, state.words, strict=True):
        texts[document].append(state.spellings[word])
    (tmp_path / "texts").write_text("".join(f"{d} x {' '.join(text)}\n" for d, text in enumerate(texts)))
    for command in [
        r"import-file --input texts --output instances --keep-sequence --token-regex \S+",
        "train-topics --input instances --input-state state.gz --num-topics 4 --num-iterations 0 "
        "--output-state theirs.gz",
    ]:
        subprocess.run(
            ["mallet", *command.split()], cwd=tmp_path, check=True, capture_output=True, timeout=120
        )
    ours, theirs = (gzip.decompress((tmp_path / name).read_bytes()) for name in ["state.gz", "theirs.gz"])
    assert theirs.splitlines()[3:] == ours.splitlines()[3:]


def test_what_cannot_be_read_or_written_is_named(lyre, tmp_path):
    lyre("train", *random_corpus(tmp_path), "train.iterations=1", "output=run")
    before = snapshot(tmp_path / "run")
    assert "absent" in messages(lyre("topics", "absent", status=2))[0]
    assert "holds no run" in messages(lyre("topics", ".", status=2))[0]
    assert "not a Lyre model" in messages(lyre("topics", "corpus.txt", status=2))[0]
    assert "absent/state" in messages(lyre(*EXPORT, "absent/state", status=2))[0]
    for own in ["run/model.lyre", "run/../run/checkpoint/identity"]:
        assert "belongs to the run" in messages(lyre(*EXPORT, own, status=2))[0]
    assert snapshot(tmp_path / "run") == before

    for damage, cause in [(flip_bit, "damaged"), (truncate, "truncated")]:
        damage(tmp_path / "run/model.lyre")
        assert cause in messages(lyre("topics", "run", status=2))[0]
    flip_bit(next(tmp_path.glob("run/checkpoint/state-*/part-*")))
    assert "damaged" in messages(lyre(*EXPORT, "state", status=2))[0]
    assert not list(tmp_path.glob("*state*"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_of_each_format_opens_and_resumes(lyre, tmp_path, version):
    shutil.copytree(ROOT / f"tests/formats/run-v{version}", tmp_path / "run")
    assert lyre("topics", "run", "--words", "20").stdout == (tmp_path / "run/topics.tsv").read_text()
    assert read_model(tmp_path / "run/model.lyre")[0] == [
        "harp",
        "lyre",
        "lute",
        "oak",
        "elm",
        "yew",
        "naïve",
    ]
    lyre(*EXPORT, "state.txt")
    assert (tmp_path / "state.txt").read_text() == (tmp_path / "run/state.txt").read_text()
    assert "resuming from iteration 20" in lyre("train", "run/settings.yaml", "train.iterations=22").stderr
    check_run(lyre, "run")
