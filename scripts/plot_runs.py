#!/usr/bin/env python3
"""Draws runs side by side: likelihood by iteration and by time, an iteration's time, and the model's size.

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
SCHEDULE_ORDER = {"rtt": 0, "lgs": 1, "allreduce": 2}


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
        groups.setdefault((record["schedule"], record["rounds"], *details, *details_of_problem), []).append(
            trace
        )

    series = []
    for number, key in enumerate(sorted(groups, key=lambda key: (SCHEDULE_ORDER.get(key[0], 3), key))):
        name = key[0] if key[1] == 1 else f"{key[0]}-{key[1]}s"
        varying = [
            key[place] for place in range(2, len(key)) if any(other[place] != key[place] for other in groups)
        ]
        style = COLOURS[number % len(COLOURS)], DASHES[number % len(DASHES)]
        series.append(Series(", ".join([name, *varying]), *style, groups[key]))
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
    axes.set_xlabel("iteration" if x == "iteration" else "training time (s)")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.25)


def draw_split(axes: Axes, series: list[Series], title: str, iterations: slice) -> None:
    for place, one in enumerate(series):
        whole = np.diff(one.column("train_seconds"), prepend=0)[:, iterations].mean(axis=1)
        compute = one.column("compute_seconds")[:, iterations].mean(axis=1)
        # The slowest rank's own waiting: the trace's longest wait belongs to some other rank.
        computing, waiting = np.median(compute), np.median(whole - compute)
        axes.barh(place, computing, color=one.colour)
        axes.barh(place, waiting, left=computing, facecolor="white", edgecolor=one.colour, hatch="////")
    axes.set_yticks(range(len(series)), [one.label for one in series])
    axes.invert_yaxis()
    axes.set(title=title, xlabel="seconds an iteration")


def draw_figure(series: list[Series]) -> Figure:
    figure = Figure(figsize=(13, 7.5), layout="constrained")
    (by_iteration, by_time, size), (pace, first, last) = figure.subplots(2, 3, squeeze=False)
    for axes, x in [(by_iteration, "iteration"), (by_time, "train_seconds")]:
        draw_lines(axes, series, x, "loglik_per_token")
        axes.set(
            title=f"Likelihood by {'iteration' if x == 'iteration' else 'time'}",
            ylabel="log-likelihood a token",
        )
    by_iteration.legend(frameon=False, loc="lower right")
    for axes, y, title, unit in [
        (size, "model_nonzeros", "Model size", "non-zero cells"),
        (pace, "tokens_per_second", "Speed", "tokens a second"),
    ]:
        draw_lines(axes, series, "iteration", y)
        axes.set(title=title, ylabel=unit, ylim=(0, None))
        axes.yaxis.set_major_formatter(EngFormatter())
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
