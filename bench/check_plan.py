#!/usr/bin/env python3
"""Trains a few iterations under each schedule, and prints the plan beside what was measured."""

import argparse
import csv
import json
import subprocess
import tempfile
from pathlib import Path

SCHEDULES = {"rtt": ("rtt", 1), "lgs": ("lgs", 1), "lgs-4s": ("lgs", 4), "allreduce": ("allreduce", 1)}


def output_of(*command: str) -> str:
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ).stdout


def measure(lyre: str, settings: list[str], ranks: int, name: str) -> tuple[int, int]:
    """The largest rank's peak memory, and the first iteration's traffic."""
    schedule, rounds = SCHEDULES[name]
    launcher = ["mpirun", "-np", str(ranks), "--oversubscribe", "--bind-to", "none"] if ranks > 1 else []
    with tempfile.TemporaryDirectory() as run:
        output_of(
            *launcher,
            lyre,
            "train",
            *settings,
            f"train.schedule={schedule}",
            f"train.rounds={rounds}",
            f"output={run}",
        )
        first = next(csv.DictReader(Path(run, "trace.csv").read_text().splitlines()))
        return json.loads(Path(run, "run.json").read_text())["peak_rss_bytes"], int(first["bytes_sent"])


def beside(predicted: int, measured: int) -> str:
    return (
        f"{predicted / 1e6:.1f} | {measured / 1e6:.1f} | {predicted / measured - 1:+.0%}"
        if measured
        else "0 | 0 |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="+", metavar="key=value")
    parser.add_argument("--lyre", default=str(Path(__file__).resolve().parents[1] / "build/lyre"))
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 4, 16])
    parser.add_argument("--schedules", nargs="+", choices=SCHEDULES, default=list(SCHEDULES))
    options = parser.parse_args()
    settings = ["train.iterations=3", "train.threads=1", "train.device=cpu", *options.settings]

    print("| Ranks | Schedule | Memory, MB | measured | error | Traffic, MB | measured | error |")
    print("| --- " * 8 + "|")
    for ranks in options.ranks:
        plan = output_of(options.lyre, "plan", *settings, "--ranks", str(ranks))
        rows = {row["schedule"]: row for row in csv.DictReader(plan.splitlines(), delimiter="\t")}
        for name in options.schedules if ranks > 1 else ["rtt"]:
            memory, traffic = measure(options.lyre, settings, ranks, name)
            figures = (
                beside(int(rows[name]["memory_bytes"]), memory),
                beside(int(rows[name]["bytes_sent"]), traffic),
            )
            print(f"| {ranks} | {name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
