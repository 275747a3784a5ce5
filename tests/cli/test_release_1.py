"""What release 1 stored still opens and continues, and its flags, keys and columns are all still there."""

import json
import re
import shutil

import pytest
from runs import ROOT, check_run, iterations, record, table

STORED = ROOT / "tests/formats/release-1"
INTERFACE = json.loads((STORED / "interface.json").read_text())
ON_ONE_CPU = ["train.threads=1", "train.device=cpu"]
# The command lines that began the runs.
BEGUN_BY = {
    "lda-finished": "corpus.path=posts.csv corpus.metadata_columns=section corpus.find_phrases=true "
    "corpus.held_out=0.1 model.topics=3",
    "plsi-finished": "corpus.path=posts.lyre model.type=plsi model.topics=3",
    "lda-stopped": "corpus.path=docword.txt corpus.vocabulary=vocab.txt model.topics=2 train.schedule=lgs",
    "plsi-stopped": "corpus.path=posts.csv model.type=plsi model.topics=3",
}


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    for config in tmp_path.glob("*/config.yaml"):
        config.write_text(config.read_text().replace("/srv/lyre", str(tmp_path)))
    return tmp_path


def assert_table_is_as_printed(path, name, tolerance):
    """Its columns of release 1 have the same text, and numbers within the tolerance."""
    (names, *rows), (old_names, *old_rows) = table(path), table(STORED / "printed" / name)
    assert names[: len(old_names)] == old_names
    for row, old_row in zip(rows, old_rows, strict=True):
        for cell, old in zip(row, old_row, strict=False):
            if re.fullmatch(r"\d+\.\d+", old):
                assert float(cell) == pytest.approx(float(old), abs=tolerance), row
            else:
                assert cell == old


def key_paths(value, path=""):
    if isinstance(value, list):
        return set().union(*(key_paths(item, path) for item in value))
    if isinstance(value, dict):
        return set().union(*(key_paths(item, f"{path}.{key}") for key, item in value.items()))
    return {path}


@pytest.mark.parametrize("by", ["its config", "its command line"])
@pytest.mark.parametrize("name", BEGUN_BY)
def test_a_run_continues(lyre, stored, name, by):
    before = record(stored / name)
    settings = [f"{name}/config.yaml"] if by == "its config" else [*BEGUN_BY[name].split(), f"output={name}"]
    ranks = 2 if (name, by) == ("lda-finished", "its config") else 1
    said = lyre("train", *settings, *ON_ONE_CPU, "train.iterations=43", ranks=ranks).stderr
    assert f"resuming from iteration {before['iterations']}\n" in said
    after = record(stored / name)
    assert after.keys() >= before.keys()
    assert after["status"] == "finished"
    assert all(after[size] == before[size] for size in ["documents", "words", "tokens", "topics"])
    assert iterations(stored / name) == list(range(1, 44))
    old_trace = (STORED / name / "trace.csv").read_text().splitlines()
    new_trace = (stored / name / "trace.csv").read_text().splitlines()
    assert all(new.startswith(old) for new, old in zip(new_trace, old_trace, strict=False))
    if name == "lda-stopped":
        check_run(lyre, name)


@pytest.mark.parametrize(("model", "known_tokens"), [("lda", 25), ("plsi", 27)])
def test_a_model_prepares_text_and_infers_as_it_did(lyre, stored, model, known_tokens):
    run = f"{model}-finished"
    assert lyre("topics", run, "--words", "20").stdout == (STORED / run / "topics.tsv").read_text()
    said = lyre("infer", run, "new.csv", "--output", "new.tsv").stderr
    assert f"from {known_tokens} known tokens; 5 tokens were of unknown words" in said
    assert_table_is_as_printed(stored / "new.tsv", f"{model}-infer.tsv", 0.01)


@pytest.mark.parametrize(("target", "tolerance"), [("section", 0.01), ("price", 0.1)])
def test_a_predictor_predicts_as_it_did(lyre, stored, target, tolerance):
    lyre("predict", "apply", f"{target}.lyre", "new.csv", "--output", "new.tsv")
    assert_table_is_as_printed(stored / "new.tsv", f"{target}.tsv", tolerance)


def test_a_run_is_exported_searched_evaluated_and_reported(lyre, stored):
    lyre("export", "lda-finished", "--format", "mallet-state", "--output", "state.txt")
    assert (stored / "state.txt").read_bytes() == (STORED / "printed/lda-state.txt").read_bytes()
    (stored / "found.tsv").write_text(lyre("search", "lda-finished", "comet orbit", "--top", "3").stdout)
    assert_table_is_as_printed(stored / "found.tsv", "search.tsv", 0.01)

    scores = json.loads(lyre("evaluate", "lda-finished", "--c-v").stdout)
    old = json.loads((STORED / "printed/evaluate.json").read_text())
    assert key_paths(scores) >= key_paths(old)
    for measure in ["perplexity", "npmi", "u_mass", "c_v", "exclusivity", "diversity"]:
        assert scores[measure] == pytest.approx(old[measure], rel=0.01)
    lyre("report", "lda-finished", "--output", "report.html")
    assert "string_quartet" in (stored / "report.html").read_text()


def test_an_imported_corpus_keeps_its_words_ids_and_metadata(lyre, stored):
    lyre("train", "corpus.path=posts.lyre", "model.topics=2", "train.iterations=1", *ON_ONE_CPU, "output=run")
    new, old = record(stored / "run"), record(STORED / "plsi-finished")
    assert all(new[size] == old[size] for size in ["documents", "words", "tokens"])
    assert table(stored / "run/doc-metadata.tsv") == table(STORED / "plsi-finished/doc-metadata.tsv")

    keys, section = set(), ""
    for indent, name in re.findall(r"^( *)(\w+):", (stored / "run/config.yaml").read_text(), re.MULTILINE):
        section = section if indent else name
        keys.add(f"{section}.{name}")
    assert keys >= set(INTERFACE["keys"])


@pytest.mark.parametrize(
    "command",
    [
        "compare lda-finished",
        "plan --documents 1000 --words 1000 --tokens 1e5 --ranks 2",
        "sweep corpus.path=posts.csv --topics 2 --seeds 1,2 train.iterations=3 train.threads=1 output=sweep",
    ],
)
def test_a_printed_table_keeps_its_columns(lyre, stored, command):
    old = table(STORED / f"printed/{command.split()[0]}.txt")[0]
    assert lyre(*command.split()).stdout.splitlines()[0].split("\t")[: len(old)] == old


def test_every_flag_and_choice_remains(lyre):
    helps = {command: lyre(*command.split(), "--help").stdout for command in INTERFACE["flags"]}
    for command, flags in INTERFACE["flags"].items():
        assert set(re.findall(r"^ +(--[\w-]+)", helps[command], re.MULTILINE)) >= set(flags), command
    for option, choices in INTERFACE["choices"].items():
        command, flag = option.rsplit(" ", 1)
        assert set(re.findall(rf"^ +{flag} ([\w|-]+)", helps[command], re.MULTILINE)[0].split("|")) >= set(
            choices
        )


def test_every_value_of_a_key_remains(lyre):
    for key, values in INTERFACE["values"].items():
        for value in values:
            lyre("plan", f"{key}={value}", "--documents", "10", "--words", "10", "--tokens", "100")
