"""The estimators on a card. Without one these are skipped."""

import numpy as np
import pytest

import lyre
from tests.python.conftest import THEMES


@pytest.mark.parametrize("kind", [lyre.LDA, lyre.PLSI])
def test_a_gpu_is_used_by_default_and_finds_the_themes(kind, themed):
    try:
        model = kind(3, max_iter=60, device="cuda", random_state=0).fit(themed[0])
    except lyre.InputError as error:
        if "no usable GPU" not in str(error):
            raise
        pytest.skip(str(error))
    assert sorted(map(sorted, model.top_words(6))) == sorted(map(sorted, THEMES))
    again = kind(3, max_iter=60, random_state=0).fit(themed[0])
    assert again.device_ == "cuda"
    np.testing.assert_allclose(again.components_, model.components_, rtol=1e-3, atol=1e-3)
