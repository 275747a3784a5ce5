#!/usr/bin/env python3
"""Draws runs side by side: their likelihood, the time of an iteration, and the size of the model.

Runs that differ only in seed make one line, their median, with a band from the least to the greatest.
"""

import argparse
import csv
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000"]
DASHES = ["-", "--", "-.", ":"]
SCHEDULE_ORDER = {"rtt": 0, "lgs": 1, "allreduce": 2, "async": 3, "nomad": 4}
AXES = {"iteration": "iteration", "tokens_so_far": "tokens sampled", "train_seconds": "training time (s)"}


@dataclass
class Series:
    label: str
    colour: str
    dashes: str
    traces: list[list[dict[str, str]]]

    def column(self, name: str) -> NDArray[np.float64]:
        """A row for each seed, as far as all have come."""
        rows = min(map(len, self.traces))
        return np.array([[float(row.get(name) or "nan") for row in trace[:rows]] for trace in self.traces])


def read_series(runs: list[Path]) -> list[Series]:
    groups: dict[tuple[Any, ...], list[list[dict[str, str]]]] = {}
    for run in runs:
        record = json.loads((run / "run.json").read_text())
        with (run / "trace.csv").open(encoding="utf-8-sig") as file:
            trace = list(csv.DictReader(file))
        if not trace:
            raise ValueError(f"{run} has no iterations yet")
        details = (f"{record['ranks']} ranks", f"{record['threads']} threads", record["device"])
        details_of_problem = (f"K={record['topics']}", f"{record['tokens']:,} tokens")
        name = record["schedule"] + (f"-{record['rounds']}s" if record["rounds"] > 1 else "")
        name += ("+timer" if record.get("timer") else "") + (
            "" if record.get("stagger", True) else "-unstaggered"
        )
        tokens = 0.0
        for row in trace:
            sampled = float(row.get("tokens_sampled") or record["tokens"])
            tokens += sampled
            row.update(tokens_so_far=str(tokens), seconds=str(sampled / float(row["tokens_per_second"])))
        groups.setdefault((record["schedule"], name, *details, *details_of_problem), []).append(trace)

    series = []
    for number, key in enumerate(
        sorted(groups, key=lambda key: (SCHEDULE_ORDER.get(key[0], len(SCHEDULE_ORDER)), key))
    ):
        varying = [
            key[place] for place in range(2, len(key)) if any(other[place] != key[place] for other in groups)
        ]
        style = COLOURS[number % len(COLOURS)], DASHES[number % len(DASHES)]
        series.append(Series(", ".join([key[1], *varying]), *style, groups[key]))
    return series


def draw_lines(axes: Axes, series: list[Series], x: str, y: str) -> None:
    for one in series:
        values = one.column(y)
        known = ~np.isnan(values).any(axis=0)
        places, values = np.median(one.column(x), axis=0)[known], values[:, known]
        middle, marker = np.median(values, axis=0), "o" if len(places) == 1 else ""
        axes.plot(places, middle, color=one.colour, linestyle=one.dashes, marker=marker, label=one.label)
        axes.fill_between(
            places, values.min(axis=0), values.max(axis=0), color=one.colour, alpha=0.15, linewidth=0
        )
    axes.set_xlabel(AXES[x])
    axes.set_xlim(left=0)
    axes.grid(alpha=0.25)


def draw_split(axes: Axes, series: list[Series], title: str, iterations: slice) -> None:
    for place, one in enumerate(series):
        whole = one.column("seconds")[:, iterations].mean(axis=1)
        compute = one.column("compute_seconds")[:, iterations].mean(axis=1)
        # The slowest rank's own waiting: the trace's longest wait belongs to some other rank.
        computing, waiting = np.median(compute), np.median(whole - compute)
        axes.barh(place, computing, color=one.colour)
        axes.barh(place, waiting, left=computing, facecolor="white", edgecolor=one.colour, hatch="////")
    axes.set_yticks(range(len(series)), [one.label for one in series])
    axes.invert_yaxis()
    axes.set(title=title, xlabel="seconds an iteration")


def draw_figure(series: list[Series]) -> Figure:
    figure = Figure(figsize=(16, 7.5), layout="constrained")
    (by_iteration, by_tokens, by_time, size), (pace, first, last, stale) = figure.subplots(
        2, 4, squeeze=False
    )
    likelihood = "loglik_per_token", "log-likelihood a token"
    for axes, title, x, (y, unit) in [
        (by_iteration, "Likelihood by iteration", "iteration", likelihood),
        (by_tokens, "Likelihood by tokens sampled", "tokens_so_far", likelihood),
        (by_time, "Likelihood by time", "train_seconds", likelihood),
        (size, "Model size", "iteration", ("model_nonzeros", "non-zero cells")),
        (pace, "An iteration's time", "train_seconds", ("seconds", "seconds")),
        (stale, "Staleness", "iteration", ("staleness", "share of a row's draws missed")),
    ]:
        draw_lines(axes, series, x, y)
        axes.set(title=title, ylabel=unit)
    by_iteration.legend(frameon=False, loc="lower right")
    by_tokens.xaxis.set_major_formatter(EngFormatter())
    size.yaxis.set_major_formatter(EngFormatter())
    for axes in size, pace:
        axes.set_ylim(bottom=0)
    last.sharex(first)
    draw_split(first, series, "First 10 iterations", slice(None, 10))
    draw_split(last, series, "Last 10 iterations", slice(-10, None))
    parts = [
        Patch(color="grey", label="compute"),
        Patch(facecolor="white", edgecolor="grey", hatch="////", label="wait"),
    ]
    last.legend(handles=parts, frameon=False, loc="best")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    parser.add_argument("--output", type=Path, required=True, help="a .png, .svg or .pdf file")
    options = parser.parse_args()
    matplotlib.rc("axes.spines", top=False, right=False)
    try:
        draw_figure(read_series(options.runs)).savefig(options.output, dpi=100)
    except (OSError, ValueError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
