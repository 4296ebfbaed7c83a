"""Every row of the table on the xla back end, which compiles too slowly to try each in all ways."""

import copy

import pytest
from oracle import table
from oracle.test_oracle import ROWS, assert_same, recorded

from tensorlet import tf


@pytest.mark.parametrize("family, case", ROWS)
def test_as_tensorflow(family, case, xla, monkeypatch):
    monkeypatch.setenv("TENSORLET_BACKEND", "xla")
    expected = recorded(family)[case.name]
    if isinstance(case, table.Op) and not case.fails:
        # The other declarations of the inputs give the same programs.
        case = copy.copy(case)
        case.declare = case.declare[:1]
        expected = {name: expected[name] for name in case.declare}
    assert_same(case.observe(tf), expected, case.tolerance, case.name)
