"""The package is imported from the build tree that LYRE is in, or else from wherever it is installed."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.cli.conftest import ROOT, Lyre, articles, data, program, sample

__all__ = ["articles", "data", "program", "sample"]

BUILT = Path(os.environ.get("LYRE", ROOT / "build" / "lyre")).resolve().parent / "python"
CACHE = BUILT.parent / "CMakeCache.txt"
IS_LEFT_OUT = CACHE.is_file() and "LYRE_PYTHON:BOOL=OFF" in CACHE.read_text()
if BUILT.is_dir():
    sys.path.insert(0, str(BUILT))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(BUILT), os.environ.get("PYTHONPATH")]))
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

THEMES = [
    ["apple", "pear", "plum", "grape", "melon", "lemon"],
    ["saw", "drill", "chisel", "hammer", "wrench", "pliers"],
    ["oboe", "flute", "cello", "viola", "tuba", "harp"],
]


class LeftOut(pytest.Module):
    def collect(self):
        pytest.skip("this build has LYRE_PYTHON=OFF")


def pytest_pycollect_makemodule(module_path, parent):
    """In any other build, a package that does not import is a failure."""
    return LeftOut.from_parent(parent, path=module_path) if IS_LEFT_OUT else None


@pytest.fixture
def command(program, tmp_path):
    """The lyre command, working in the test's own tmp_path."""
    return Lyre(program, tmp_path)


@pytest.fixture(scope="session")
def themed():
    """Token lists that each keep to one of THEMES, and which that is."""
    random = np.random.default_rng(0)
    labels = np.arange(90) % len(THEMES)
    return [random.choice(THEMES[label], 15).tolist() for label in labels], labels


@pytest.fixture
def script(tmp_path):
    """Runs Python source in a process of its own, or on several ranks."""

    def run(source, ranks=1, status=0):
        (tmp_path / "script.py").write_text(source)
        python = Lyre(sys.executable, tmp_path)
        python.environment["OMP_NUM_THREADS"] = "1"
        return python("script.py", ranks=ranks, status=status, timeout=120)

    return run
