"""Times a wrapper's whole job, as pycisTopic runs it, under lyre-mallet and under MALLET.

python3 -m bench.mallet_job --tokens 1e8 --threads 16 --mallet PATH/bin/mallet --work FOLDER
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np

from bench.lyre_runs import DEFAULT_PROGRAM
from bench.trial import run

DRAWS_IN_CELL = 5000
CELL_TYPES = 40


def write_cells(path: Path, tokens: int, regions: int) -> int:
    """Binarised cells, a line each. Half of the draws are of any region, and half of a few types' own."""
    random = np.random.default_rng(1)
    names = np.array([str(region) for region in range(regions)], dtype=object)
    written = 0
    with path.open("w") as file:
        while written < tokens:
            draws = int(random.lognormal(np.log(DRAWS_IN_CELL), 0.5))
            drawn = (regions // CELL_TYPES * random.random(draws) ** 2).astype(int) * CELL_TYPES
            shares = (random.dirichlet(np.full(CELL_TYPES, 0.05)) + 1 / CELL_TYPES) / 2
            cell = np.unique(drawn + random.choice(CELL_TYPES, draws, p=shares))[: tokens - written]
            file.write(f"cell{written}\t0\t{' '.join(names[cell])}\n")
            written += len(cell)
    return written


def time_job(program: Path, options: argparse.Namespace) -> tuple[float, float]:
    """The seconds of importing, and of training with its outputs."""
    work = options.work
    importing = ["import-file", "--preserve-case", "--keep-sequence", "--token-regex", r"\S+"]
    training = f"""train-topics --num-topics {options.topics} --alpha 50 --beta 0.1 --optimize-interval 0
        --num-threads {options.threads} --num-iterations {options.iterations} --doc-topics-threshold 0.0
        --random-seed 555""".split()
    outputs = {
        "--output-state": "state.gz",
        "--output-doc-topics": "doc-topics.txt",
        "--output-topic-keys": "keys.txt",
        "--inferencer-filename": "inferencer",
    }
    environment = {
        **os.environ,
        "LYRE_MALLET_SETTINGS": f"train.threads={options.threads} train.device={options.device}",
        # This outweighs the 1 GB that MALLET's script asks for.
        "_JAVA_OPTIONS": f"-Xmx{options.heap}",
        "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
    }
    start = time.perf_counter()
    run([program, *importing, "--input", work / "cells.txt", "--output", work / "cells"], environment)
    imported = time.perf_counter()
    files = [part for flag, name in outputs.items() for part in (flag, work / name)]
    run([program, *training, "--input", work / "cells", *files], environment)
    seconds = imported - start, time.perf_counter() - imported
    for name in "cells", *outputs.values():
        (work / name).unlink()  # MALLET can fail with status 0, and then this does.
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=float, default=1e7)
    parser.add_argument("--regions", type=int, default=200_000)
    parser.add_argument("--topics", type=int, default=40)
    parser.add_argument("--iterations", type=int, default=150)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--lyre", type=Path, default=DEFAULT_PROGRAM)
    parser.add_argument("--mallet", type=Path, help="its bin/mallet; without it, Lyre alone is timed")
    parser.add_argument("--heap", default="8g", help="MALLET's")
    parser.add_argument("--work", type=Path, required=True)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    tokens = write_cells(options.work / "cells.txt", int(options.tokens), options.regions)
    print(f"{tokens} tokens, K={options.topics}, {options.iterations} iterations, {options.threads} threads")
    print("program\timport\ttrain and write\twhole")
    for program in filter(None, (options.lyre.with_name("lyre-mallet"), options.mallet)):
        importing, training = time_job(program.absolute(), options)
        print(f"{program.name}\t{importing:.1f}\t{training:.1f}\t{importing + training:.1f}", flush=True)


if __name__ == "__main__":
    main()
