"""Writing a file as the command would."""

import os
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lyre import _native

PathName = str | os.PathLike[str]


def write_whole(path: PathName, content: bytes, runs: Sequence[Path] = ()) -> None:
    """It refuses to replace a part of any run, or an input of these."""
    _native.check_output(path, runs)
    target = Path(path).resolve()
    # Under a name of its own until it is whole, so that several ranks may save at once.
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()
