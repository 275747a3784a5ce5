"""lyre report, as a browser shows it. With LYRE_SCREENSHOTS naming a folder, pictures are left there."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from browser import Browser
from runs import random_corpus, read_model, read_sections, table

HOSTILE = [
    "<script>alert(1)</script>",
    "</script><img src=x onerror=alert(2)>",
    "<!--",
    "=1+1",
    "a\tb\nc",
    "&amp;",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    opened = Browser(program, tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture
def page(browser, lyre):
    def show(*runs, width=1400):
        lyre("report", *runs, "--output", "report.html")
        browser.open(lyre.folder / "report.html", width)
        return browser

    yield show
    assert browser.faults() == []


def test_the_controls_show_what_the_tables_hold(lyre, articles, page):
    run = articles / "run"
    shown = page(run)
    topics = table(run / "topics.tsv")[1:]
    assert len(shown.texts("#map circle")) == len(shown.texts("#topics .row")) == len(topics)

    shown.click("#map circle[data-topic='3']")
    assert shown.texts("#topic-title")[0].startswith("Topic 3:")
    assert shown.texts("#words button") == topics[3][2].split()

    words, phi = read_model(run / "model.lyre")
    model = read_sections(run / "model.lyre")
    counts = np.rint(phi[3] * (model["topic_totals"][3] + len(words) * model["beta"][0]) - model["beta"][0])
    relevance = {w: n / f**0.8 for w, n, f in zip(words, counts, model["frequencies"], strict=True)}
    shown.enter("relevance", "0.2")
    assert [relevance[word] for word in shown.texts("#words button")] == pytest.approx(
        sorted(relevance.values(), reverse=True)[:20]
    )

    shares = {row[0]: float(row[4]) for row in table(run / "doc-topics.tsv")[1:]}
    examples = [shares[name] for name in shown.texts(".example strong")]
    assert len(examples) == 8
    assert min(examples) > np.quantile(list(shares.values()), 0.95)
    assert [text.split("%")[0] for text in shown.texts(".example .figure")] == [
        f"{100 * float(f'{s:.3g}'):.1f}" for s in examples
    ]

    years = {row[0]: row[1] for row in table(run / "doc-metadata.tsv")[1:]}
    points = shown.texts("#topic-groups circle title")
    assert [point[:4] for point in points] == sorted(set(years.values()))
    for point in points:
        mean = np.mean([share for name, share in shares.items() if years[name] == point[:4]])
        assert float(point[6:].split("%")[0]) == pytest.approx(100 * mean, abs=0.11)
    assert shown.texts("#column option") == ["year"]

    word = topics[5][2].split()[0]
    shown.enter("search", word.upper())
    assert shown.texts("#topics .number")[0] == str(phi[:, words.index(word)].argmax())
    shown.enter("search", "zzz")
    assert shown.texts("#topics .row") == []
    assert "no such word" in shown.texts("#matches")[0]


@pytest.mark.parametrize("width", [1400, 360])
def test_the_page_fits_its_window(articles, page, width):
    shown = page(articles / "run", width=width)
    assert shown.run("document.documentElement.scrollWidth <= innerWidth")
    boxes = shown.run(
        "['finder', 'topic'].map(id => document.getElementById(id).getBoundingClientRect().top)"
    )
    assert (boxes[0] == boxes[1]) == (width > 1000)
    if os.environ.get("LYRE_SCREENSHOTS"):
        shown.screenshot(Path(os.environ["LYRE_SCREENSHOTS"]) / f"report-{width}.png")


def test_words_ids_and_metadata_stay_text(lyre, page):
    words = ["<script>alert(3)</script>", "</script>", "<img/src=x/onerror=alert(4)>", "=cmd", "<!--"]
    with (lyre.folder / "in.csv").open("w", newline="") as file:
        rows = [[name, HOSTILE[at % 2], " ".join(words)] for at, name in enumerate(HOSTILE)]
        csv.writer(file).writerows([["id", "<b>kind", "text"], *rows])
    settings = ["corpus.pretokenized=true", "corpus.metadata_columns=<b>kind", "model.topics=1"]
    lyre("train", "corpus.path=in.csv", *settings, "train.iterations=2", "output=<i>run")
    shown = page("<i>run")
    assert sorted(shown.texts("#words button")) == sorted(words)
    assert shown.texts(".example strong") == HOSTILE
    assert sorted(shown.texts("#heat thead span")) == sorted(HOSTILE[:2])
    assert shown.texts("h1") == ["<i>run"]
    shown.enter("search", "</script>")
    assert len(shown.texts("#topics .row")) == 1
    assert shown.texts("img, b, i") == []
    assert len(shown.texts("script")) == 2


def test_runs_stand_side_by_side_in_any_state(lyre, page):
    lyre(
        "sweep",
        *random_corpus(lyre.folder),
        "train.iterations=20",
        "output=all",
        "--topics",
        "3,10",
        "--seeds",
        "1,2",
    )
    npmi = json.loads(lyre("evaluate", "all/k10-seed1").stdout)["npmi"]
    (lyre.folder / "all/k3-seed1/model.lyre").unlink()
    shutil.rmtree(lyre.folder / "all/k3-seed2/checkpoint")
    shown = page("all")
    assert shown.texts("#run option") == ["k3-seed1", "k3-seed2", "k10-seed1", "k10-seed2"]
    assert len(shown.texts("#traces polyline")) == 8
    assert float(shown.texts("#runs tr:nth-child(4) td")[6]) == pytest.approx(npmi, abs=1e-3)
    assert (len(shown.texts("#topics .row")), shown.texts(".example")) == (3, [])
    shown.enter("axis", "train_seconds")
    shown.enter("run", "2")
    assert len(shown.texts("#topics .row")) == 10
    shown.enter("run", "0")
    assert shown.texts("h1") == ["k3-seed1 (unfinished)"]


def test_a_thousand_topics_make_a_small_page(lyre, page):
    lyre("train", *random_corpus(lyre.folder), "model.topics=1000", "train.iterations=2", "output=run")
    shown = page("run")
    assert len(shown.texts("#map circle")) == 1000
    assert shown.run("document.querySelectorAll('*').length") < 10_000


def test_changed_metadata_is_refused(lyre, articles):
    shutil.copytree(articles / "run", lyre.folder / "run")
    path = lyre.folder / "run/doc-metadata.tsv"
    header, *rows = path.read_text().splitlines(keepends=True)
    for changed, message in (rows[::-1], "tsv:2: this row's id"), (rows[1:], "a row for each"):
        path.write_text(header + "".join(changed))
        assert message in lyre("report", "run", "--output", "report.html", status=2).stderr
    assert not (lyre.folder / "report.html").exists()
    assert "belongs to the run" in lyre("report", "run", "--output", "run/trace.csv", status=2).stderr
