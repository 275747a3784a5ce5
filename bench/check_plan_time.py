"""Prints the plan's seconds for a first iteration beside those on simulated hosts. Needs root and iproute2.

Run it as `python3 -m bench.check_plan_time`.
The hosts share this machine's cores, so a rank's rate is one thread's, measured alone, times its share.
"""

import argparse
import csv
import os
import tempfile
from pathlib import Path

from bench.check_plan import output_of

ROOT = Path(__file__).resolve().parents[1]


def first_iteration(*command: str) -> tuple[float, float]:
    """Its seconds, and its tokens a second."""
    with tempfile.TemporaryDirectory() as run:
        output_of(*command, f"output={run}")
        row = next(csv.DictReader(Path(run, "trace.csv").read_text().splitlines()))
    return float(row["tokens_sampled"]) / float(row["tokens_per_second"]), float(row["tokens_per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="+", metavar="key=value")
    parser.add_argument("--lyre", default=str(ROOT / "build/lyre"))
    parser.add_argument("--hosts", type=int, nargs="+", default=[2, 4, 8, 16, 32])
    parser.add_argument("--links", type=int, nargs="+", default=[1000, 10], help="in Mbit/s")
    options = parser.parse_args()
    settings = ["train.iterations=2", "train.threads=1", "train.device=cpu", *options.settings]
    _, alone = first_iteration(options.lyre, "train", *settings)

    print("| Hosts | Mbit/s | Bound by | Planned, s | Measured | Error |")
    print("| --- " * 6 + "|")
    for hosts in options.hosts:
        rate = alone * min(len(os.sched_getaffinity(0)) / hosts, 1)
        for link in options.links:
            job = ["--ranks", str(hosts), "--link", str(link / 1000), "--rate", str(rate)]
            plan = next(
                csv.DictReader(output_of(options.lyre, "plan", *settings, *job).splitlines(), delimiter="\t")
            )
            launcher = [str(ROOT / "scripts/simulate-hosts"), str(hosts), f"{link}mbit"]
            measured, _ = first_iteration(*launcher, options.lyre, "train", *settings)
            planned = float(plan["seconds"])
            figures = f"{planned:.2f} | {measured:.2f} | {planned / measured - 1:+.0%}"
            print(f"| {hosts} | {link} | {plan['bound_by']} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
