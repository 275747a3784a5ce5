"""The installed tree, and the manual's C++ examples built against it."""

import re
import subprocess

import pytest
from runs import ROOT


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_examples_build_against_the_installed_tree(lyre, articles):
    build = lyre.program.parent
    if "LYRE_SANITIZE:BOOL=ON" in (build / "CMakeCache.txt").read_text():
        pytest.skip("a sanitized library needs a sanitized program")
    run("cmake", "--install", build, "--prefix", lyre.folder / "installed")
    prefix = (lyre.folder / "installed").rename(lyre.folder / "moved")
    assert run(prefix / "bin/lyre", "--version") == lyre("--version").stdout
    examples = lyre.folder / "examples"
    run(
        "cmake",
        "-S",
        prefix / "share/doc/lyre/docs/examples",
        "-B",
        examples,
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    run("cmake", "--build", examples)

    lyre.environment["OMP_NUM_THREADS"] = "1"
    topics = type(lyre)(examples / "topics", lyre.folder)
    topics.environment = lyre.environment
    lines = articles / "articles.csv"
    word = lyre("topics", articles / "run").stdout.splitlines()[1].split("\t")[2].split()[0]
    assert word in topics(lines, 8, "saved.lyre", word, ranks=2).stdout.split()
    assert word in lyre("topics", "saved.lyre").stdout
    assert "model.topics must be" in topics(lines, 0, "saved.lyre", word, status=1).stderr

    factorise = type(lyre)(examples / "factorise", lyre.folder)
    for ranks in 1, 3:
        errors = [float(line.split()[-1]) for line in factorise(ranks=ranks).stdout.splitlines()]
        assert errors[-1] < errors[0] / 20


def test_the_manual_quotes_the_examples():
    def lines_of(text):
        return {line.strip() for line in text.splitlines()} | {""}

    sources = lines_of("\n".join(path.read_text() for path in (ROOT / "docs/examples").iterdir()))
    blocks = re.findall(r"```(?:cpp|cmake)\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    assert blocks
    assert lines_of("\n".join(blocks)) - sources <= {"// ..."}


def test_missing_libraries_are_named_together(tmp_path):
    without = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("MPI", "hwy", "ICU")]
    done = subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, *without], capture_output=True, text=True)
    assert "apt-get install libopenmpi-dev openmpi-bin libhwy-dev libicu-dev" in done.stderr
    assert done.returncode != 0
