"""`lyre predict`. The cases on a GPU are skipped without one."""

import csv
import gzip
import json
import random
import re
import shutil
import subprocess

import numpy as np
import pytest
from runs import ROOT, flip_bit, messages, read_sections, table, truncate
from sklearn.linear_model import ARDRegression

from bench import predict_peers as peers
from bench.predict import split_reviews
from tests.cli.conftest import Lyre

THEMES = {
    "farming": "barley cattle harvest meadow plough silo tractor wheat",
    "music": "cello chord drum melody opera piano rhythm violin",
    "sailing": "anchor harbour keel mast rudder sail tide yacht",
    "space": "comet galaxy lunar orbit planet rocket star telescope",
}
HEADER = ["id", "section", "is_space", "price", "text"]


def made_up_rows(count, seed):
    """The price is 10, plus 20 times the share of music, less 8 times that of space, plus noise of 1."""
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        section = draw.choice(list(THEMES))
        themes = draw.choices([section, section, *draw.choices(list(THEMES), k=2)], k=30)
        price = 10 + (20 * themes.count("music") - 8 * themes.count("space")) / 30 + draw.gauss(0, 1)
        text = " ".join(draw.choice(THEMES[theme].split()) for theme in themes)
        rows.append([f"d{number}", section, "+1" if section == "space" else "-1", f"{price:.2f}", text])
    return rows


def write_rows(path, rows, header=HEADER, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


@pytest.fixture(scope="module")
def shop(program, tmp_path_factory):
    """A folder with known.csv, new.csv and a run on the first."""
    folder = tmp_path_factory.mktemp("predict")
    write_rows(folder / "known.csv", made_up_rows(300, 1))
    write_rows(folder / "new.csv", made_up_rows(400, 2))
    (folder / "seeds.txt").write_text("".join(f"{words}\n" for words in THEMES.values()))
    settings = ["model.topics=4", "model.seed_words=seeds.txt", "train.iterations=60", "train.device=cpu"]
    Lyre(program, folder)("train", "corpus.path=known.csv", *settings, "train.threads=1", "output=run")
    return folder


@pytest.fixture(scope="module")
def matrices(program, shop):
    return peers.label_features(program, shop / "run", shop / "known.csv", shop)


@pytest.fixture
def fit(lyre, shop):
    def call(target, *options, table=shop / "known.csv", output="predictor", **how):
        arguments = [shop / "run", table, "train.threads=1", "--target", target, "--output", output]
        return lyre("predict", "fit", *arguments, *options, **how)

    return call


@pytest.fixture(scope="module")
def why_no_gpu(program, shop):
    command = [program, "predict", "fit", "run", "known.csv", "train.device=cuda", "--target", "price"]
    result = subprocess.run([*command, "--output", "probe"], cwd=shop, capture_output=True, text=True)
    return messages(result)[0] if "no usable GPU" in result.stderr else None


@pytest.fixture(params=["cpu", "cuda"])
def device(request, why_no_gpu):
    if request.param == "cuda" and why_no_gpu:
        pytest.skip(why_no_gpu)
    return f"train.device={request.param}"


@pytest.mark.parametrize(("group", "ranks"), [("author", 1), ("id", 3)])
def test_a_group_does_not_leak_across_folds(lyre, fit, group, ranks):
    """Each text has four parts that are the same, and a label that only its own words give away."""
    draw = random.Random(1)
    words = " ".join(THEMES.values()).split()
    texts = [(draw.choice("ab"), " ".join(draw.sample(words, 8))) for _ in range(24)]
    rows = [[f"t{at}#{part}", f"t{at}", *text] for at, text in enumerate(texts) for part in range(1, 5)]
    parts = write_rows(lyre.folder / "parts.csv", rows, ["id", "author", "tag", "text"])

    def accuracy(*options, **how):
        printed = fit("tag", "--features", "words", "--lambda", 0.001, *options, table=parts, **how).stdout
        return float(re.search(r"accuracy\D*([\d.]+)", printed)[1])

    assert accuracy("--group", group, ranks=ranks) < 0.8 < accuracy()


def predictions(lyre, documents, *settings, predictor="predictor"):
    lyre("predict", "apply", predictor, documents, *settings, "--output", "predicted.tsv")
    return table(lyre.folder / "predicted.tsv")


@pytest.mark.parametrize(
    ("target", "features", "loss", "ranks"),
    [
        ("section", "topics", "hinge", 1),
        ("section", "words", "logistic", 1),
        ("section", "both", "hinge", 3),
        ("is_space", "words", "hinge", 1),
        ("is_space", "topics", "logistic", 3),
    ],
)
def test_the_objective_is_scikit_learns(lyre, fit, shop, matrices, device, target, features, loss, ranks):
    result = fit(target, device, "--features", features, "--loss", loss, "--lambda", 0.002, ranks=ranks)
    assert ("on the CPU" in result.stderr) == device.endswith("cpu")
    assert result.stdout.count("cross-validation") == 1
    stored = read_sections(lyre.folder / "predictor")
    signs = peers.signs_of(peers.column(shop / "known.csv", target))
    weights = stored["label.weights"].reshape(signs.shape[1], -1).astype(float)
    reached = peers.objective(matrices[features], signs, weights, loss, 0.002)
    assert stored["fit.objective"][0] == pytest.approx(reached, rel=1e-4)
    assert reached == pytest.approx(peers.peer_objective(matrices[features], signs, loss, 0.002), rel=1e-3)


@pytest.mark.parametrize("target", ["section", "is_space"])
def test_labels_come_with_an_honest_score_and_confidence(lyre, fit, shop, target):
    summary = fit(target).stdout
    header, *rows = predictions(lyre, shop / "new.csv")
    assert header == ["id", "prediction", "confidence"]
    ids, guesses, confidences = zip(*rows, strict=True)
    assert list(ids) == peers.column(shop / "new.csv", "id")
    accuracy = np.mean(np.array(guesses) == peers.column(shop / "new.csv", target))
    assert accuracy > 0.8
    assert np.array(confidences, dtype=float).mean() == pytest.approx(accuracy, abs=0.05)
    score, baseline = (float(line.split()[1]) for line in summary.splitlines()[:2])
    assert score == pytest.approx(accuracy, abs=0.06)
    known = peers.column(shop / "known.csv", target)
    assert baseline == pytest.approx(max(map(known.count, set(known))) / len(known), abs=1e-4)
    heaviest = re.search(r"^(space|\+1)\t3\t\S+\t(.*)", summary, re.MULTILINE)
    assert sorted(heaviest[2].split()) == THEMES["space"].split()


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_number_gets_its_planted_topics_and_error_bars(lyre, fit, shop, device, ranks):
    result = fit("price", device, ranks=ranks)
    assert ("on the GPU" in result.stderr) == device.endswith("cuda")
    assert "2 of 4 topics matter" in result.stdout
    listed = [line.split("\t") for line in result.stdout.split("error_bar\twords\n")[1].splitlines()]
    assert [(row[0], float(row[1])) for row in listed] == [
        ("1", pytest.approx(20, abs=1.5)),
        ("3", pytest.approx(-8, abs=1)),
    ]
    header, *rows = predictions(lyre, shop / "new.csv")
    assert header == ["id", "prediction", "error_bar"]
    values, deviations = np.array([row[1:] for row in rows], dtype=float).T
    errors = values - np.array(peers.column(shop / "new.csv", "price"), dtype=float)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(1, abs=0.1)
    assert 0.85 < np.mean(abs(errors) < 1.645 * deviations) < 0.95


def test_rows_with_no_target_change_nothing(lyre, fit, tmp_path):
    rows = made_up_rows(300, 1)
    for at in range(0, 60, 6):
        rows.insert(at, [f"gap{at}", "" if at else "NA", "", "", "rocket piano"])
    plain = fit("section", "--features", "both")
    gaps = fit("section", "--features", "both", table=write_rows(tmp_path / "gaps.csv", rows))
    assert "Left out 10 rows with no 'section'; 'NA' is in 1" in gaps.stderr
    assert gaps.stdout == plain.stdout


def test_other_forms_of_a_table_give_the_same_fit(lyre, fit, tmp_path):
    rows = made_up_rows(300, 1)
    commas = [[*row[:3], row[3].replace(".", ","), row[4]] for row in rows]
    write_rows(tmp_path / "excel.csv", commas, ["ID", "section", "x", "Price ", "Text"], delimiter=";")
    objects = ({"price": float(row[3]), "text": row[4]} for row in rows)
    (tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, objects)).encode()))
    importing = ["corpus.path=excel.csv", "corpus.metadata_columns=section,price"]
    lyre("import", *importing, "--output", "imported.lyre")
    expected = fit("price").stdout
    for name in "excel.csv", "rows.jsonl.gz", "imported.lyre":
        assert fit("price", table=name).stdout == expected


def test_a_predictor_outlasts_its_run_and_remembers_its_columns(lyre, shop, tmp_path):
    shutil.copytree(shop / "run", tmp_path / "run")
    rows = [["=" + row[0], "@" + row[1], row[4], "cello " * 99] for row in made_up_rows(80, 1)]
    write_rows(tmp_path / "t.csv", rows, ["key", "section", "body", "text"])
    columns = ["corpus.text_column=body", "corpus.id_column=key"]
    lyre("predict", "fit", "run", "t.csv", *columns, "--target", "section", "--output", "predictor")
    shutil.rmtree(tmp_path / "run")
    write_rows(
        tmp_path / "n.csv", [["cello", "orbit comet", "=1+1"], ["", "zzz", "b"]], ["text", "body", "key"]
    )
    _, known, unknown = predictions(lyre, "n.csv")
    assert known[:2] == ["'=1+1", "'@space"]
    assert float(unknown[2]) < float(known[2])


@pytest.mark.parametrize("kind", ["model.type=plsi", "train.average_last=5"])
def test_any_kind_of_model_serves(lyre, shop, kind):
    settings = [
        f"corpus.path={shop / 'known.csv'}",
        "model.topics=8",
        "train.iterations=60",
        "train.threads=1",
    ]
    lyre("train", *settings, kind, "output=run")
    lyre(
        "predict", "fit", "run/model.lyre", shop / "known.csv", "--target", "section", "--output", "predictor"
    )
    guesses = [row[1] for row in predictions(lyre, shop / "new.csv")[1:]]
    assert np.mean(np.array(guesses) == peers.column(shop / "new.csv", "section")) > 0.8


def test_a_format_of_ids_keeps_its_vocabulary(lyre, tmp_path):
    words = " ".join(THEMES.values()).split()
    (tmp_path / "words.txt").write_text("".join(f"{word}\n" for word in ["unused", *words]))
    rows = made_up_rows(100, 1)
    lines = [" ".join([row[2], *(f"{words.index(word) + 2}:1" for word in row[4].split())]) for row in rows]
    (tmp_path / "rows.libsvm").write_text("\n".join(lines))
    settings = ["corpus.vocabulary=words.txt", "corpus.min_documents=2", "model.topics=4", "train.threads=1"]
    lyre("train", "corpus.path=rows.libsvm", *settings, "output=run")
    options = ["--target", "label", "--features", "words", "--output", "predictor"]
    lyre("predict", "fit", "run", "rows.libsvm", *options)
    guesses = [row[1] for row in predictions(lyre, "rows.libsvm")[1:]]
    assert np.mean(np.array(guesses) == [row[2] for row in rows]) > 0.85


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_unreadable_number_is_named_with_its_line(fit, tmp_path, ranks):
    rows = made_up_rows(6000, 1)
    rows[3][4] += "\nwith two\nmore lines"
    rows[5900][3] = "12.5O"
    result = fit("price", table=write_rows(tmp_path / "bad.csv", rows).name, ranks=ranks, status=2)
    (message,) = messages(result)
    assert "bad.csv:5904: '12.5O' in the column 'price' is not a number" in message
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["prize"], "known.csv:1: there is no column 'prize' (--target); the columns are 'id', 'section'"),
        (["section", "--kind", "number"], "known.csv:2: 'music' in the column 'section' is not a number"),
        (["id"], "no two rows share a label"),
        (["price", "--features", "words"], "predicted from topics alone"),
        (["section", "corpus.text_column=price"], "no row with a target has a word that the model knows"),
        (["section", "corpus.text_column=section,text"], "'section' is both the target and the text"),
        (["section", "--folds", "1"], "--folds must be from 2 to 100"),
        (["section", "--lambda", "-1"], "--lambda must be from"),
        (["section", "--loss", "square"], "--loss must be"),
    ],
)
def test_a_bad_request_is_refused(fit, arguments, message):
    assert message in messages(fit(*arguments, status=2))[0]


def test_a_single_class_is_refused_once_on_any_ranks(fit, tmp_path):
    one = write_rows(tmp_path / "one.csv", [row for row in made_up_rows(40, 1) if row[1] == "music"])
    (message,) = messages(fit("section", table=one, ranks=2, status=2))
    assert "one.csv: the column 'section' has a single class, 'music'" in message


def test_cuda_without_a_gpu_is_refused(lyre, fit):
    lyre.environment["CUDA_VISIBLE_DEVICES"] = ""
    assert (
        "train.device is cuda, but there is no usable GPU"
        in fit("price", "train.device=cuda", status=2).stderr
    )


def test_the_program_starts_without_cudas_maths_libraries(program):
    linked = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in linked
    assert not re.search("cublas|cusparse|cusolver", linked)


def test_a_subcommand_must_be_named(lyre):
    assert "did you mean apply? See lyre predict --help" in lyre("predict", "aply", status=2).stderr
    assert "name a command" in lyre("predict", status=2).stderr
    assert "--target" in lyre("predict", "fit", "--help").stdout


def test_no_input_is_replaced_and_no_damaged_predictor_is_used(lyre, fit, shop, tmp_path):
    assert "belongs to the run" in fit("price", output=shop / "run/model.lyre", status=2).stderr
    assert "is an input" in fit("price", output=shop / "known.csv", status=2).stderr
    fit("price")

    def refusal(predictor, output="out.tsv"):
        return lyre("predict", "apply", predictor, shop / "new.csv", "--output", output, status=2).stderr

    assert "is an input" in refusal("predictor", output="predictor")
    assert "is a folder" in refusal(shop / "run")
    assert "a Lyre model file, not a predict file" in refusal(shop / "run/model.lyre")
    for damage, cause in (flip_bit, "damaged"), (truncate, "truncated"):
        damage(tmp_path / "predictor")
        assert cause in refusal("predictor")
    assert not (tmp_path / "out.tsv").exists()


@pytest.mark.parametrize("kind", ["label", "number"])
def test_a_predictor_of_the_first_format_still_gives_its_answers(lyre, kind):
    folder = ROOT / "tests/formats/predictor-v1"
    found = predictions(lyre, folder / "new.csv", predictor=folder / f"{kind}.lyre")
    expected = table(folder / f"{kind}.tsv")
    words = 2 if kind == "label" else 1
    assert [row[:words] for row in found] == [row[:words] for row in expected]
    numbers = (np.array([row[words:] for row in rows[1:]], dtype=float) for rows in (found, expected))
    np.testing.assert_allclose(*numbers, rtol=2e-3)


def test_newsgroups_are_told_from_topics_and_from_words(lyre, data):
    known, new = data / "20news/train.csv.gz", data / "20news/test.csv.gz"
    lyre("train", f"corpus.path={known}", "model.topics=100", "train.iterations=200", "output=run")
    for features, least in ("topics", 0.69), ("words", 0.78):
        options = ["--target", "label", "--features", features, "--folds", 2, "--output", "predictor"]
        lyre("predict", "fit", "run", known, *options)
        guesses = [row[1] for row in predictions(lyre, new)[1:]]
        assert np.mean(np.array(guesses) == peers.column(new, "label")) >= least


def test_film_ratings_are_as_close_as_ard_regressions(lyre, data, tmp_path):
    tables = split_reviews(data, tmp_path)
    lyre("train", f"corpus.path={tables[0]}", "model.topics=50", "train.iterations=60", "output=run")
    lyre("predict", "fit", "run", tables[0], "--target", "rating", "--output", "predictor")
    values, deviations = np.array([row[1:] for row in predictions(lyre, tables[1])[1:]], dtype=float).T
    known, truth = (np.array(peers.column(path, "rating"), dtype=float) for path in tables)
    seen, unseen = (peers.proportions(lyre.program, tmp_path / "run", path, tmp_path) for path in tables)
    peer_errors = ARDRegression().fit(seen, known).predict(unseen) - truth
    assert np.linalg.norm(values - truth) < 1.03 * np.linalg.norm(peer_errors)
    assert 0.85 <= np.mean(abs(values - truth) < 1.645 * deviations) <= 0.95
