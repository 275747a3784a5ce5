"""The schedules that do not wait, and ranks with unequal shares."""

import pytest
from runs import check_run, messages, random_corpus, record, results, table, trace

VARIANTS = {
    "async": ["train.schedule=async"],
    "nomad": ["train.schedule=nomad"],
    "timer": ["train.timer=0.001ms"],
    "unstaggered": ["train.schedule=lgs", "train.stagger=false"],
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_run_resumes_on_other_ranks_and_its_counts_are_exact(lyre, variant):
    settings = [*random_corpus(lyre.folder), *VARIANTS[variant], "model.topics=5", "output=run"]
    lyre("train", *settings, "train.iterations=3", "train.checkpoint_every=1", ranks=3)
    lyre("train", *settings, "train.iterations=50", ranks=2)
    state = check_run(lyre, "run")
    assert len(set(state.alpha)) > 1

    facts, rows = record(lyre.folder / "run"), trace(lyre.folder / "run")
    assert facts["repeatable"] == (variant in {"nomad", "unstaggered"})
    assert rows[0]["wait_seconds_2"] and rows[-1]["wait_seconds_1"] and not rows[-1]["wait_seconds_2"]
    sampled = {int(row["tokens_sampled"]) for row in rows}
    if variant == "timer":
        assert 0 < min(sampled) < facts["tokens"]
    elif variant != "async":
        assert sampled == {facts["tokens"]}
        assert float(rows[-1]["staleness"]) == (0.25 if variant == "unstaggered" else 0)

    # Timing has left its mark on the chain, whatever goes on with it.
    lyre("train", *settings, "train.iterations=51")
    assert record(lyre.folder / "run")["repeatable"] == facts["repeatable"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("model.type=plsi train.schedule=async", "train.schedule=async cannot train model.type=plsi"),
        ("model.type=plsi train.schedule=nomad", "train.schedule=nomad cannot train model.type=plsi"),
        ("model.type=plsi train.timer=auto", "train.timer cannot be used with model.type=plsi"),
        ("train.schedule=lgs train.timer=1s", "train.timer cannot be used with train.schedule=lgs"),
        ("train.schedule=async train.rounds=2", "train.schedule=async has no rounds"),
        ("train.timer=500", "train.timer must be off, auto or a time"),
        ("train.shares=[0,0]", "train.shares must be auto, even, or a list"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused_by_name(lyre, settings, cause):
    result = lyre("train", *random_corpus(lyre.folder), *settings.split(), "output=run", status=2)
    assert cause in messages(result)[0]
    assert not (lyre.folder / "run").exists()


def test_unequal_shares_keep_the_documents_in_order(lyre):
    settings = [*random_corpus(lyre.folder), "model.topics=5", "train.iterations=3", "output=run"]
    refusal = lyre("train", *settings, "train.shares=[3,1]", ranks=3, status=2)
    assert "2 weights for 3 ranks" in messages(refusal)[0]
    lyre("train", *settings, "train.shares=[3,0,1]", ranks=3)
    check_run(lyre, "run")
    assert record(lyre.folder / "run")["shares"] == [0.75, 0, 0.25]
    assert [row[0] for row in table(lyre.folder / "run/doc-topics.tsv")[1:]] == [
        str(d + 1) for d in range(60)
    ]


@pytest.mark.parametrize("model", ["lda", "plsi"])
def test_a_rank_with_all_the_tokens_trains_as_a_lone_one(lyre, model):
    settings = [*random_corpus(lyre.folder), f"model.type={model}", "model.topics=5", "corpus.held_out=0.2"]
    lyre("train", *settings, "train.iterations=60", "output=lone")
    lyre("train", *settings, "train.iterations=55", "train.shares=[0,1]", "output=pair", ranks=2)
    lyre("train", *settings, "train.iterations=60", "train.shares=[1,0]", "output=pair", ranks=2)
    assert results(lyre.folder / "pair") == results(lyre.folder / "lone")


@pytest.mark.parametrize(
    ("setting", "margin"),
    [("train.schedule=nomad", 0.03), ("train.timer=auto", 0.04), ("train.schedule=async", 0.08)],
)
def test_kos_settles_where_mallet_does(lyre, data, setting, margin):
    corpus = [f"corpus.path={data}/kos/docword.kos.txt.gz", "train.threads=1", "train.device=cpu"]
    model = ["model.topics=64", "model.alpha_sum=50", "model.beta=0.1", "train.iterations=400"]
    lyre("train", *corpus, *model, setting, "train.evaluate_every=0", "output=run", ranks=4)
    assert float(trace(lyre.folder / "run")[-1]["loglik_per_token"]) == pytest.approx(-8.898, abs=margin)
