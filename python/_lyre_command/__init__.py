"""Starts the `lyre` program that a wheel keeps in this folder, from where it finds the wheel's libraries.

This is apart from the package `lyre`, whose import takes a second.
"""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(f"{__path__[0]}/lyre", sys.argv)
