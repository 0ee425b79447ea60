"""Ids, keys and results change only with a version. See `compute.py` to add entries."""

import pytest

from tests.pins.compute import PINS, pinned


@pytest.mark.parametrize("name", PINS)
def test_nothing_that_is_pinned_has_changed(name, tmp_path):
    """An entry's name holds its versions, so a raised version shows as an entry to add."""
    assert PINS[name](tmp_path) == pinned(name)
