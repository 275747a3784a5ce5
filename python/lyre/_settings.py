"""An estimator's parameters as keys of the config, which checks their values."""

import json
import numbers
import os
import re
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from lyre._native import InputError

Seed = int | np.random.RandomState | np.random.Generator | None


def as_text(value: Any) -> str:
    """A value as the command line would give it."""
    if value is None:
        return "none"
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Iterable):
        # JSON is YAML. An inner list is one topic's seed words.
        items = [" ".join(item) if isinstance(item, list | tuple) else as_text(item) for item in value]
        return json.dumps(items, ensure_ascii=False)
    return str(value)


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def other_settings(settings: Mapping[str, Any] | None, parameters: Mapping[str, str]) -> dict[str, str]:
    """`parameters` names the one for each key that has its own."""
    if settings is None:
        return {}
    if not isinstance(settings, Mapping):
        raise InputError(f"settings must be a dict such as {{'corpus.stopwords': 'de'}}, not {settings!r}")
    texts = {key: as_text(value) for key, value in _flattened(settings)}
    for key in texts.keys() & parameters.keys():
        raise InputError(f"settings has {key}, which is chosen by {parameters[key]}")
    return texts


def in_python_terms(message: str, parameters: Mapping[str, str]) -> str:
    """A message of the library's, with parameters in place of the keys and flags that they stand for."""
    names = {key: name for key, name in parameters.items() if "." in key} | {"--overwrite": "overwrite=True"}
    if message.startswith("corpus.stopwords:"):
        message += "; a list of words goes in stop_words"
    return re.sub(r"--overwrite|\b(?:model|train)\.\w+", lambda key: names.get(key[0], key[0]), message)


def threads_for(n_jobs: int | None) -> int:
    """0 leaves the choice to the library."""
    if n_jobs is None:
        return 0
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0 or n_jobs > 1024:
        raise InputError(f"n_jobs must be None, a negative whole number or one up to 1,024, not {n_jobs!r}")
    if n_jobs > 0:
        return int(n_jobs)
    return 0 if n_jobs == -1 else max(1, len(os.sched_getaffinity(0)) + 1 + int(n_jobs))


def whole(name: str, value: Any, least: int) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) < 2**64:
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)


def stop_words(words: Iterable[str] | None) -> list[str]:
    if words is None:
        return []
    if (
        isinstance(words, str)
        or not isinstance(words, Collection)
        or not all(isinstance(w, str) for w in words)
    ):
        raise InputError(
            f"stop_words must be a list of words, not {reprlib.repr(words)}; those of the texts' "
            "language go anyway, and corpus.stopwords in settings names other languages or files"
        )
    return sorted(words)


def draw_seed(random_state: Seed) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31))
