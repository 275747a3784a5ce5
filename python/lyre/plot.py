"""Figures of the estimators' tables, drawn with matplotlib.

Each function returns a Figure, sized for a paper, which a notebook shows and `savefig` writes. Filter or sort
a table to choose what is drawn.
"""

import math
from typing import Any

from lyre._native import InputError
from lyre._printed import optional

__all__ = ["effects", "shares_by", "sweep", "words"]

_WIDTH = 6.5
_COLOUR = "#21629c"
_MOST_PANELS = 60
_DISCOVERY_RATE = 0.05
_SCORES = {
    "best_perplexity": "Perplexity ↓",
    "npmi": "Coherence (NPMI) ↑",
    "exclusivity": "Exclusivity ↑",
    "diversity": "Diversity ↑",
    "stability": "Stability ↑",
    "arun": "Arun ↓",
    "cao_juan": "Cao Juan ↓",
    "mimno": "Mimno ↑",
}


def words(table: Any) -> Any:
    """A panel of bars for each topic in `model.words()`."""
    topics = [rows for _, rows in table.groupby("topic", sort=False)]
    figure, panels = _panels(len(topics), 4, 0.55 + 0.15 * max(map(len, topics), default=0))
    for panel, rows in zip(panels, topics, strict=True):
        panel.barh(range(len(rows)), rows["tokens"], color=_COLOUR)
        _name_rows(panel, rows["word"])
        _title(panel, _topic_labels(rows, 68 // min(len(topics), 4))[0])
    figure.supxlabel("Tokens in the topic", fontsize=9)
    return figure


def effects(table: Any) -> Any:
    """Estimates and intervals for each term in `model.effects(...)`. A dot is filled if q < 0.05."""
    table = table[(table["term"] != "(intercept)") & ~table["term"].str.match(r"s\(.*\)")]
    if table.empty:
        raise InputError("the table has no term to draw; for a smooth trend, plot model.shares_by(...)")
    terms = [rows.sort_values("estimate", ascending=False) for _, rows in table.groupby("term", sort=False)]
    figure, panels = _panels(len(terms), 1, 0.8 + 0.19 * max(map(len, terms)), sharex=False)
    for panel, rows in zip(panels, terms, strict=True):
        panel.axvline(0, color="0.4", linewidth=0.8)
        _intervals(panel, rows, list(rows["q_value"] < _DISCOVERY_RATE))
        _name_rows(panel, _topic_labels(rows, 40))
        _title(panel, rows["term"].iloc[0])
    figure.supxlabel("Effect on the topic's share, in percentage points, with 95% interval", fontsize=9)
    return figure


def shares_by(table: Any, column: str | None = None) -> Any:
    """A panel for each topic in `model.shares_by(...)`: a trend with its band, or each level's interval.

    `column` chooses among several. Grey bars or n show the documents behind each point.
    """
    columns = list(table["column"].unique())
    column = columns[0] if column is None and len(columns) == 1 else column
    if column not in columns:
        raise InputError(f"column must be one of {columns}")
    table = table[table["column"] == column]
    topics = [rows for _, rows in table.groupby("topic", sort=False)]
    positions = _positions(topics[0]["value"])
    height = 1.8 if positions is not None else 0.7 + 0.19 * len(topics[0])
    figure, panels = _panels(len(topics), 3, height, sharex=True, sharey=True)
    for panel, rows in zip(panels, topics, strict=True):
        _title(panel, _topic_labels(rows, 28)[0])
        if positions is not None:
            _trend(panel, rows, _positions(rows["value"]), 100 * table[["high", "estimate"]].max().max())
            continue
        _intervals(panel, rows, [True] * len(rows))
        counted = zip(rows["value"], rows["documents"], strict=True)
        _name_rows(panel, [f"{_shortened(value, 24)} (n = {count:,})" for value, count in counted])
    share = "Share of the topic (%), with 95% interval"
    if positions is None:
        figure.supxlabel(f"{share}, by {column}", fontsize=9, parse_math=False)
    else:
        most = table["documents"].max()
        figure.supxlabel(f"{column} (grey bars: documents, up to {most:,})", fontsize=9, parse_math=False)
        figure.supylabel(share if len(topics) > 3 else "Share (%), 95% interval", fontsize=9)
    return figure


def sweep(table: Any) -> Any:
    """Each score in `model.sweep(...)` against the number of topics. An arrow shows which way is better."""
    scores = [name for name in _SCORES if name in table and table[name].notna().any()]
    figure, panels = _panels(len(scores), 4, 1.5, sharex=True)
    for panel, name in zip(panels, scores, strict=True):
        panel.plot(table["topics"], table[name], "o-", color=_COLOUR, markersize=3)
        for topics in table["topics"][table["suggested"]]:
            panel.axvline(topics, color="0.4", linewidth=0.8, linestyle="--")
        panel.xaxis.get_major_locator().set_params(integer=True, nbins=4)
        _title(panel, _SCORES[name])
    figure.supxlabel("Topics (dashed: suggested)", fontsize=9)
    return figure


def _panels(count: int, most_across: int, height: float, **shared: bool) -> tuple[Any, list[Any]]:
    if not 0 < count <= _MOST_PANELS:
        raise InputError(
            f"a figure has 1 to {_MOST_PANELS} panels, not {count}; choose some of the table's rows"
        )
    pyplot = optional("matplotlib.pyplot")
    down = math.ceil(count / most_across)
    across = math.ceil(count / down)
    size = (_WIDTH, 0.3 + height * down * (1.5 if count == 1 and height < 2 else 1))
    figure, grid = pyplot.subplots(down, across, figsize=size, layout="constrained", squeeze=False, **shared)
    pyplot.close(figure)  # Or a notebook would show it twice.
    panels = list(grid.flat)
    for place, panel in enumerate(panels):
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=8)
        if place >= count:
            panel.remove()
            panels[place - across].tick_params(labelbottom=True)
    return figure, panels[:count]


def _shortened(text: Any, most: int) -> str:
    letters = " ".join(str(text).split())
    return letters if len(letters) <= most else letters[: most - 1] + "…"


def _topic_labels(rows: Any, most: int) -> list[str]:
    return [
        _shortened(f"{topic} {name}", most) for topic, name in zip(rows["topic"], rows["name"], strict=True)
    ]


def _title(panel: Any, text: str) -> None:
    panel.set_title(text, loc="left", fontsize=9, parse_math=False)


def _name_rows(panel: Any, names: Any) -> None:
    panel.set_yticks(range(len(names)), [_shortened(name, 44) for name in names], parse_math=False)
    panel.set_ylim(len(names) - 0.4, -0.6)
    panel.tick_params(axis="y", length=0)


def _intervals(panel: Any, rows: Any, filled: list[bool]) -> None:
    places = range(len(rows))
    panel.hlines(places, 100 * rows["low"], 100 * rows["high"], color=_COLOUR)
    faces = [_COLOUR if each else "white" for each in filled]
    panel.scatter(100 * rows["estimate"], places, s=18, facecolors=faces, edgecolors=_COLOUR, zorder=3)


def _positions(values: Any) -> Any:
    """As numbers or dates, if there are enough for a line."""
    pandas = optional("pandas")
    dates = pandas.to_datetime(values.astype(str), format="%Y-%m-%d", errors="coerce")
    for positions in pandas.to_numeric(values, errors="coerce"), dates:
        if len(values) > 2 and positions.notna().all() and positions.is_monotonic_increasing:
            return positions
    return None


def _trend(panel: Any, rows: Any, positions: Any, top: float) -> None:
    panel.fill_between(
        positions, 100 * rows["low"], 100 * rows["high"], color=_COLOUR, alpha=0.2, linewidth=0
    )
    panel.plot(positions, 100 * rows["estimate"], color=_COLOUR)
    floor = -0.14 * top
    panel.vlines(
        positions, floor, floor + 0.11 * top * rows["documents"] / rows["documents"].max(), color="0.65"
    )
    panel.set_ylim(floor, 1.04 * top)
    panel.set_yticks([tick for tick in panel.get_yticks() if 0 <= tick <= 1.04 * top])
    if positions.dtype.kind == "M":
        dates = optional("matplotlib.dates")
        panel.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=5))
        panel.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        panel.xaxis.get_offset_text().set_fontsize(8)
    else:
        panel.xaxis.get_major_locator().set_params(integer=True, nbins=4, steps=[1, 2, 5, 10])
