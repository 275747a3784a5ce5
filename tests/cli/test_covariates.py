"""model.covariates: Dirichlet-multinomial regression."""

import json
import shutil

import numpy as np
import pytest
from runs import ROOT, export_state, log_polya, read_sections, results, table, trace

TRAINING = [
    "corpus.path=posts.csv",
    "corpus.pretokenized=true",
    "model.topics=3",
    "model.covariates=side,x",
    "train.threads=1",
    "train.iterations=120",
]


def planted_alpha(side, x):
    return np.array([1.2, 0.2, 0.5] if side == "left" else [0.2, 1.2, 0.5]) * np.exp([0, 0, x])


@pytest.fixture
def posts(lyre):
    """Each topic has ten words of its own, which start with its number."""
    random = np.random.default_rng(1)
    rows = [(random.choice(["left", "right"]), random.choice([-1, -0.5, 0, 0.5, 1])) for _ in range(3000)]
    lines = ["side,x,text"]
    for side, x in rows:
        topics = random.choice(3, 20, p=random.dirichlet(planted_alpha(side, x)))
        lines.append(f"{side},{x}," + " ".join(f"{topic}w{random.integers(10)}" for topic in topics))
    (lyre.folder / "posts.csv").write_text("\n".join(lines) + "\n")
    return rows


def learned_alpha(run, rows):
    sections = read_sections(run / "model.lyre")
    assert [term["column"] for term in json.loads(bytes(sections["covariates"]))] == ["side", "x"]
    features = np.array([[1, side == "left", side == "right", x] for side, x in rows])
    return np.exp(features @ sections["coefficients"].reshape(4, 3))


def shares_in(path):
    return np.array([row[1:] for row in table(path)[1:]], dtype=float)


@pytest.mark.parametrize(
    ("ranks", "settings"),
    [
        (1, []),
        (1, ["train.threads=2"]),
        (3, ["train.rounds=2"]),
        (2, ["train.schedule=lgs"]),
        (2, ["train.shares=[0, 1]"]),
    ],
)
def test_planted_priors_are_learned_and_the_tables_follow_them(lyre, posts, ranks, settings):
    run = lyre.folder / "run"
    assert "no GPU: model.covariates" in lyre("train", *TRAINING, *settings, "output=run", ranks=ranks).stderr
    alpha = learned_alpha(run, posts)
    planted = [int(row[-1][0]) for row in table(run / "topics.tsv")[1:]]
    np.testing.assert_allclose(alpha, np.array([planted_alpha(*row) for row in posts])[:, planted], rtol=0.3)

    state = export_state(lyre, "run")
    counts = state.counts(state.documents, len(posts))
    np.testing.assert_allclose(
        shares_in(run / "doc-topics.tsv"),
        (counts + alpha) / (counts + alpha).sum(axis=1, keepdims=True),
        rtol=1e-5,
    )
    likelihood = sum(log_polya(own[None], prior) for own, prior in zip(counts, alpha, strict=True))
    assert float(trace(run)[-1]["loglik_docs"]) == pytest.approx(likelihood, rel=1e-6)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_resumed_run_gives_the_same_bytes(lyre, posts, ranks):
    settings = [*TRAINING, "model.alpha=0.3", "corpus.held_out=0.1"]
    lyre("train", *settings, "output=whole", ranks=ranks)
    lyre("train", *settings, "train.iterations=75", "output=parts", ranks=ranks)
    lyre("train", "parts/config.yaml", "train.iterations=120", ranks=ranks)
    assert results(lyre.folder / "parts") == results(lyre.folder / "whole")
    perplexity = json.loads(lyre("evaluate", "whole").stdout)["perplexity"]
    assert perplexity == pytest.approx(float(trace(lyre.folder / "whole")[-1]["perplexity"]), rel=1e-5)

    path = lyre.folder / "posts.csv"
    path.write_text(path.read_text().replace("left", "right", 1))
    assert (
        "corpus covariates: was"
        in lyre("train", "parts/config.yaml", "train.iterations=130", status=2).stderr
    )


def test_new_documents_get_their_own_priors(lyre, posts):
    lyre("train", *TRAINING, "output=run")
    (lyre.folder / "new.csv").write_text(
        "x,side,text\n1,left,unknown\n-3,right,unknown\n0,green,0w1\n1,left,0w1 0w2\n"
    )
    assert "middling one: 1" in lyre("infer", "run/model.lyre", "new.csv", "--output", "new.tsv").stderr
    alpha = learned_alpha(lyre.folder / "run", [("left", 1), ("right", -3), ("green", 0), ("left", 1)])
    first = [row[-1][0] for row in table(lyre.folder / "run/topics.tsv")[1:]].index("0")
    alpha[2:, first] += [1, 2]
    np.testing.assert_allclose(
        shares_in(lyre.folder / "new.tsv"), alpha / alpha.sum(axis=1, keepdims=True), atol=0.02
    )
    lyre("infer", "run", "new.csv", "--output", "ranks.tsv", ranks=2)
    assert table(lyre.folder / "ranks.tsv") == table(lyre.folder / "new.tsv")

    (lyre.folder / "plain.txt").write_text("unknown\n0w1\n")
    assert (
        "model.covariates=none" in lyre("infer", "run", "plain.txt", "--output", "plain.tsv", status=2).stderr
    )
    lyre("infer", "run", "plain.txt", "model.covariates=none", "--output", "plain.tsv")
    mean = learned_alpha(lyre.folder / "run", posts).mean(axis=0)
    np.testing.assert_allclose(shares_in(lyre.folder / "plain.tsv")[0], mean / mean.sum(), rtol=1e-4)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("train.device=cuda", "model.covariates is sampled only on the CPU"),
        ("model.type=plsi", "model.covariates needs model.type=lda"),
        ("model.covariates=wing", "no column 'wing'"),
        ("model.covariates=s(side)", "needs numbers or dates"),
        ("model.covariates=text", "3000 categories"),
    ],
)
def test_what_cannot_be_fitted_is_refused(lyre, posts, setting, cause):
    assert (
        cause in lyre("train", *TRAINING, setting, "corpus.text_column=text", "output=run", status=2).stderr
    )


def test_a_run_of_format_1_opens_and_resumes(lyre):
    run = shutil.copytree(ROOT / "tests/formats/dmr-run-v1", lyre.folder / "run")
    lyre("infer", "run/model.lyre", "run/posts.csv", "--output", "new.tsv")
    np.testing.assert_allclose(
        shares_in(lyre.folder / "new.tsv"), shares_in(run / "doc-topics.tsv"), atol=0.2
    )
    before = read_sections(run / "model.lyre")["coefficients"]
    assert "resuming from iteration 50" in lyre("train", "run/settings.yaml", "train.iterations=51").stderr
    np.testing.assert_array_equal(read_sections(run / "model.lyre")["coefficients"], before)
