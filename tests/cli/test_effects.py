"""`lyre effects`, against planted effects and against the textbook's formulas."""

import csv
import io
import shutil

import numpy as np
import pytest
from conftest import Lyre
from scipy import interpolate, stats

from bench.effects import EFFECT, Study, estimate

DOCUMENTS = 240
TRAINING = ["corpus.pretokenized=true", "model.topics=5", "train.threads=1", "train.device=cpu"]


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout), delimiter="\t"))


def numbers(rows, *names):
    return np.array([[float(row[name]) for name in names] for row in rows])


@pytest.fixture(scope="module")
def finished(program, tmp_path_factory):
    """A run with columns of every kind, and those columns."""
    folder = tmp_path_factory.mktemp("effects")
    study = list(csv.DictReader(io.StringIO(Study.draw(1, DOCUMENTS, 30, clustered=True).csv)))
    days = np.datetime64("2019-01-01") + 3 * np.arange(DOCUMENTS)
    for at, row in enumerate(study):
        row |= {"id": f"d{at}", "party": ["left", "=mid", "right"][at % 3], "age": str(20 + at * at % 61)}
        row |= {"iso": str(days[at]), "written": days[at].item().strftime("%d/%m/%y"), "rare": "xy"[at == 70]}
        row |= {"vague": f"{1 + at % 12}/{1 + at % 5}/2020", "gaps": "NA" if at < 9 else row["age"]}
    with (folder / "study.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, study[0])
        writer.writeheader()
        writer.writerows(study)
    columns = ",".join(name for name in study[0] if name not in ("id", "text"))
    Lyre(program, folder)(
        "train", "corpus.path=study.csv", f"corpus.metadata_columns={columns}", *TRAINING, "output=run"
    )
    return folder / "run", study


@pytest.fixture
def bare(finished, tmp_path):
    """Without its checkpoint a run's shares are those of doc-topics.tsv, which can be regressed here."""
    shutil.copytree(finished[0], tmp_path / "bare", ignore=shutil.ignore_patterns("checkpoint"))
    return np.loadtxt(tmp_path / "bare/doc-topics.tsv", skiprows=1, usecols=range(1, 6))


@pytest.mark.parametrize("clustered", [False, True])
def test_the_table_equals_least_squares_with_bell_and_mccaffreys_errors(lyre, finished, bare, clustered):
    study = finished[1]
    result = lyre("effects", "bare", "--by", "party,age", *(["--cluster", "cluster"] if clustered else []))
    assert "checkpoint is gone" in result.stderr
    rows = rows_of(result)
    assert list(rows[0]) == ["topic", "term", "estimate", "std_error", "low", "high", "p_value", "q_value"]
    assert [row["term"] for row in rows[:4]] == ["(intercept)", "party=left", "party=right", "age"]

    design = np.array([[1, r["party"] == "left", r["party"] == "right", float(r["age"])] for r in study])
    weights = np.linalg.pinv(design)
    residuals = bare - design @ weights @ bare
    clusters = np.array([row["cluster" if clustered else "id"] for row in study])
    variances = np.zeros((4, 5))
    for own in (clusters == name for name in set(clusters)):
        values, vectors = np.linalg.eigh(np.eye(own.sum()) - design[own] @ weights[:, own])
        variances += (weights[:, own] @ (vectors / np.sqrt(values)) @ vectors.T @ residuals[own]) ** 2
    found = numbers(rows, "estimate", "std_error", "low", "high", "p_value", "q_value").reshape(5, 4, 6).T
    np.testing.assert_allclose(found[0], weights @ bare, rtol=1e-4, atol=1e-7)
    np.testing.assert_allclose(found[1], np.sqrt(variances), rtol=1e-4)
    reach = (found[3] - found[2]) / 2 / found[1]
    assert np.all((stats.t.ppf(0.975, len(set(clusters))) < reach) & (reach < 2.3))
    np.testing.assert_array_equal(found[4] < 0.05, found[2] * found[3] > 0)
    np.testing.assert_allclose(found[5], stats.false_discovery_control(found[4], axis=1), rtol=1e-4)


def test_a_smooth_trend_is_the_least_squares_spline(lyre, bare):
    rows = rows_of(lyre("effects", "bare", "--by", "s(written)", "--shares"))[:50]
    assert (rows[0]["value"], rows[-1]["value"]) == ("2019-01-01", "2020-12-18")
    assert numbers(rows, "documents").sum() == DOCUMENTS
    days = 3.0 * np.arange(DOCUMENTS)
    spline = interpolate.make_lsq_spline(days, bare[:, 0], np.repeat(days[[0, 120, -1]], [4, 1, 4]))
    points = np.array([np.datetime64(row["value"]) for row in rows]) - np.datetime64("2019-01-01")
    np.testing.assert_allclose(numbers(rows, "estimate")[:, 0], spline(points.astype(float)), atol=1e-5)


def test_a_line_in_dates_is_by_the_year_however_they_are_written(lyre, bare):
    iso, written = (
        numbers(rows_of(lyre("effects", "bare", "--by", by)), "estimate") for by in ("iso", "written")
    )
    np.testing.assert_array_equal(iso, written)
    line = np.polyfit(3 * np.arange(DOCUMENTS) / 365.2425, bare, 1)
    np.testing.assert_allclose(iso.reshape(5, 2), line[::-1].T, rtol=1e-4, atol=1e-7)
    assert "dmy(vague)" in lyre("effects", "bare", "--by", "vague", status=2).stderr
    assert rows_of(lyre("effects", "bare", "--by", "mdy(vague)", "--shares"))[-1]["value"] == "2020-12-05"


def test_levels_baselines_and_names(lyre, bare):
    (lyre.folder / "bare/topic-names.tsv").write_text("topic\tname\n0\t=Jobs\n")
    levels = rows_of(lyre("effects", "bare", "--by", "party", "--shares"))
    assert [(row["value"], row["documents"], row["name"]) for row in levels[:2]] == [
        ("'=mid", "80", "'=Jobs"),
        ("left", "80", "'=Jobs"),
    ]
    assert float(levels[1]["estimate"]) == pytest.approx(bare[::3, 0].mean(), abs=1e-5)
    rows = rows_of(lyre("effects", "bare", "--by", "party", "--baseline", "party=left"))
    assert [row["term"] for row in rows[:3]] == ["(intercept)", "party==mid", "party=right"]
    assert rows[0]["estimate"] == levels[1]["estimate"]


def test_what_is_left_out_or_cannot_be_tested_is_said(lyre, bare):
    result = lyre("effects", "bare", "--by", "gaps,rare")
    assert "no value of 'gaps': 9" in result.stderr
    assert "a single document" in result.stderr
    assert [row["std_error"] == row["q_value"] == "NA" for row in rows_of(result)[:3]] == [False, False, True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--by", "partie"], "'party'"),
        (["--by", "age", "--cluster", "nobody"], "no column 'nobody'"),
        (["--by", "iso,written"], "'written' follows from the others"),
        (["--by", "s(party)"], "needs numbers or dates"),
        (["--by", "id"], "240 terms for 240 documents"),
        (["--by", "party", "--baseline", "party=green"], "'party=green'"),
    ],
)
def test_bad_requests_are_refused(lyre, bare, arguments, cause):
    result = lyre("effects", "bare", *arguments, status=2)
    assert cause in result.stderr
    assert not result.stdout


def test_sorted_metadata_is_noticed(lyre, finished):
    shutil.copytree(finished[0], lyre.folder / "run")
    path = lyre.folder / "run/doc-metadata.tsv"
    header, *lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, *sorted(lines)]))
    assert "was the file sorted?" in lyre("effects", "run", "--by", "age", status=2).stderr


def test_metadata_can_be_added_to_a_finished_run_of_any_model(lyre, finished):
    corpus = finished[0].parent / "study.csv"
    lyre(
        "train",
        f"corpus.path={corpus}",
        *TRAINING,
        "model.type=plsi",
        "corpus.held_out=0.2",
        "train.iterations=30",
        "output=run",
    )
    assert "corpus.metadata_columns=" in lyre("effects", "run", "--by", "treated", status=2).stderr
    lyre("train", "run/config.yaml", "corpus.metadata_columns=treated")
    result = lyre("effects", "run", "--by", "treated")
    assert f"from {DOCUMENTS} documents" in result.stderr
    np.testing.assert_allclose(
        numbers(rows_of(result), "estimate").reshape(5, 2).sum(axis=0), [1, 0], atol=1e-4
    )
    assert lyre("effects", "run", "--by", "treated", ranks=2).stdout == result.stdout


@pytest.mark.parametrize("in_prior", [False, True])
def test_short_documents_show_the_whole_of_a_planted_effect(program, in_prior):
    study = Study.draw(1, 6000, 10, clustered=False)
    corrected, plain = estimate(program, study, clustered=False, in_prior=in_prior)
    truth = study.least_squares(study.shares)
    np.testing.assert_allclose(corrected[..., 0], truth[..., 0], atol=0.02)
    assert np.all(np.diff(corrected[..., 1:]) > np.diff(truth[..., 1:]))
    if not in_prior:
        assert plain[0, 0, 2] < EFFECT[0]


def test_worry_about_immigration_raises_jobs_and_taxes(lyre, data):
    corpus = [
        f"corpus.path={data}/gadarian/gadarian.csv",
        "corpus.metadata_columns=treatment",
        "corpus.stem=true",
    ]
    lyre("train", *corpus, "model.topics=3", "train.threads=1", "train.device=cpu", "output=run")
    effects = [
        row for row in rows_of(lyre("effects", "run", "--by", "treatment")) if row["term"] == "treatment"
    ]
    raised = max(effects, key=lambda row: float(row["estimate"]))
    assert float(raised["low"]) > 0
    assert {"job", "tax", "welfar"} <= set(
        rows_of(lyre("topics", "run", "--words", 40))[int(raised["topic"])]["words"].split()
    )
