import pytest

from benchmarks.data.reading.limits import LIMITS
from benchmarks.errors import InputError


@pytest.mark.parametrize("unit", ["bytes", "cells", "columns", "values"])
def test_file_above_limit_is_rejected(read, monkeypatch, unit):
    monkeypatch.setitem(LIMITS, unit, 2)
    with pytest.raises(InputError, match=f"{unit}; the limit is 2"):
        read("store,month,units\na,2020-01,1\na,2020-02,2\na,2020-03,3\n")
