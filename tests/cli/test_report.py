"""lyre report, as a browser shows it. With LYRE_SCREENSHOTS naming a folder, pictures are left there."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import Browser
from conftest import ROOT
from runs import random_corpus, read_model, read_sections, table

HOSTILE = [
    "<script>alert(1)</script>",
    "</script><img src=x onerror=alert(2)>",
    "<!--",
    "=1+1",
    "a\tb\nc",
    "&amp;",
]
SHAPES = {"svg", "g", "text", "rect", "line", "circle", "polyline", "polygon"}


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


def picture(shown, name):
    if os.environ.get("LYRE_SCREENSHOTS"):
        shown.screenshot(Path(os.environ["LYRE_SCREENSHOTS"]) / f"{name}.png")


def saved_rows(shown, place):
    with shown.save(f"{place} .csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def saved_chart(shown, place):
    """The texts of an SVG file that stands alone."""
    root = ElementTree.parse(shown.save(f"{place} .svg")).getroot()
    assert {node.tag.split("}")[1] for node in root.iter()} <= SHAPES
    assert not re.search(r"var\(|NaN|undefined|class=", ElementTree.tostring(root, encoding="unicode"))
    return [node.text for node in root.iter() if node.text]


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

    shown.enter("ranking", "frex")
    by_frex = lyre("topics", run, "--rank", "frex", "--words", 20).stdout.splitlines()[4]
    assert shown.texts("#words button") == by_frex.split("\t")[2].split()

    with (articles / "articles.csv").open(newline="") as file:
        texts = {row["id"]: row["text"] for row in csv.DictReader(file)}
    assert shown.texts(".example .text") == [texts[name] for name in shown.texts(".example strong")]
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
        own = [share for name, share in shares.items() if years[name] == point[:4]]
        _, share, low, high, documents = map(float, re.findall(r"[\d.]+", point))
        assert low < share < high
        assert (share, documents) == (pytest.approx(100 * np.mean(own), abs=2), len(own))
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
    picture(shown, f"report-{width}")


def test_words_ids_and_metadata_stay_text(lyre, page):
    words = ["<script>alert(3)</script>", "</script>", "<img/src=x/onerror=alert(4)>", "=cmd", "<!--"]
    with (lyre.folder / "in.csv").open("w", newline="") as file:
        text = "\n".join(["=1+1 \x07", *words])
        rows = [[name, HOSTILE[at % 2], text] for at, name in enumerate(HOSTILE)]
        csv.writer(file).writerows([["id", "<b>kind", "text"], *rows])
    settings = ["corpus.pretokenized=true", "corpus.metadata_columns=<b>kind", "model.topics=1"]
    lyre("train", "corpus.path=in.csv", *settings, "train.iterations=2", "output=<i>run")
    (lyre.folder / "<i>run/topic-names.tsv").write_text(f"topic\tname\n0\t{HOSTILE[1]}\n")
    shown = page("<i>run")
    assert set(shown.texts("#words button")) >= set(words)
    assert shown.texts("#topic-title") == [f"Topic 0: {HOSTILE[1]}"]
    assert set(shown.texts(".example .text")) == {text}
    cards = saved_rows(shown, "#examples")
    assert [card["id"] for card in cards] == [f"'{name}" if name[0] == "=" else name for name in HOSTILE]
    assert {card["text"] for card in cards} == {f"'{text}"}
    assert set(saved_chart(shown, "#words-save")) >= set(words)
    for place in "#topic-groups", "#forest", "#groups-save":
        assert any("<script>" in each for each in saved_chart(shown, place))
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
    shown.enter("run", "1")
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


def test_names_that_are_typed_are_saved_as_a_file_that_the_command_reads(lyre, articles, page):
    shutil.copytree(articles / "run", lyre.folder / "run")
    name = '-5° "Ice", früh'
    shown = page("run")
    topic = shown.texts("#topic-title")[0].split(":")[0]
    shown.enter("name", name)
    shutil.copy(shown.save("#save-names"), lyre.folder / "run")
    assert page("run").texts("#topic-title") == [f"{topic}: {name}"]
    names = {f"Topic {row['topic']}": row["name"] for row in saved_rows(shown, "#topics-save")}
    assert names[topic] == f"'{name}"
    assert name in saved_chart(shown, "#topics-save")


def test_small_groups_are_not_ranked_and_dates_are_read_or_asked_about(lyre, page):
    """Fruit rises with the author's number, and the later authors wrote least."""
    random = np.random.default_rng(0)
    rows = [["author", "sent", "seen", "text"]]
    for author in range(46):
        for _ in range(1 if author == 45 else 6 if author >= 40 else 12):
            fruit = round(50 * (author / 45) ** 4)
            words = [
                *random.choice(["plum", "pear", "fig"], fruit),
                *random.choice(["saw", "axe", "awl"], 60 - fruit),
            ]
            month, day = 1 + author // 4, random.integers(1, 13)
            rows.append([f"a{author}", f"{day + 12}/{month}/2020", f"{day}/{month}/2020", " ".join(words)])
    with (lyre.folder / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    settings = ["corpus.metadata_columns=author,sent,seen", "model.topics=2", "train.iterations=40"]
    seeded = ["model.alpha=1", "model.seed_words=[plum pear fig, saw axe awl]", "model.seed_weight=100"]
    lyre("train", "corpus.path=in.csv", *settings, *seeded, "train.threads=1", "output=run")
    (lyre.folder / "in.csv").rename(lyre.folder / "moved.csv")
    shown = page("run")
    shown.enter("search", "plum")
    assert shown.texts("#topic-groups .label") == [f"a{author}" for author in range(44, 34, -1)]
    assert shown.texts("#topic-groups .note") == ["n = 6"] * 5 + ["n = 12"] * 5
    assert "1 group of fewer than 5" in shown.texts("#topic-groups .hint")[0]
    assert "a45" not in shown.texts("#heat thead span")
    assert len(saved_rows(shown, "#topic-groups")) == 46
    assert shown.texts("#column option") == ["author", "sent"]
    assert "--dates dmy" in shown.texts("#caveats")[0]
    assert "has moved" in shown.texts("#examples .caveat")[0]
    assert str(lyre.folder) not in (lyre.folder / "report.html").read_text()
    picture(shown, "caveats")

    shown = page("run", "--dates", "dmy", "--corpus", "moved.csv", "--by", "sent", "--cluster", "author")
    assert shown.texts(".caveat") == []
    shown.enter("column", "2")
    assert shown.texts("#heat thead span") == [f"2020-{month:02}" for month in range(1, 13)]
    assert "regression on sent" in shown.texts("#term option")[0]
    assert "clustered by author" in shown.texts("#forest .hint")[0]


def test_the_tutorial_goes_from_a_csv_to_a_figure(lyre, request):
    (lyre.folder / "scripts").symlink_to(ROOT / "scripts")
    commands = "\n".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL))
    path = f"{lyre.program.parent}:{os.environ['PATH']}"
    environment = {**lyre.environment, "PATH": path, "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        ["bash", "-euc", commands], cwd=lyre.folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr
    assert "suggested: 8 topics" in done.stderr
    assert len(table(lyre.folder / "new-topics.tsv")) > 100

    shown = request.getfixturevalue("browser")
    shown.open(lyre.folder / "sweep.html")
    assert shown.texts("h1")[0].startswith("k8-")
    assert [row["suggested"] for row in saved_rows(shown, "#sweep-save")] == ["no", "yes", "no"]
    assert {"4", "8", "16", "Topics"} <= set(saved_chart(shown, "#scores"))
    assert "k16-seed3" in saved_chart(shown, "#traces")
    picture(shown, "sweep")

    shown.open(lyre.folder / "news.html")
    shown.click("#map circle[data-topic='0']")
    figure = saved_chart(shown, "#topic-groups")
    assert figure[0] == "Share of topic 0 (My first topic) by year"
    assert {"2010", "2024", "0%", "n"} <= set(figure)
    assert "0 My first topic" in saved_chart(shown, "#forest")
    printed = csv.DictReader(lyre("effects", "runs/news", "--by", "year").stdout.splitlines(), delimiter="\t")
    slopes = [row for row in printed if row["term"] == "year"]
    for drawn, row in zip(saved_rows(shown, "#forest"), slopes, strict=True):
        for column in "estimate", "low", "high":
            assert float(drawn[column]) == pytest.approx(float(row[column]), rel=1e-3)
    assert shown.faults() == []
