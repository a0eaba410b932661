import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.time_index import format_iso_times
from benchmarks.errors import InputError

TSF_TEXT = """# two series
@attribute series_name string
@attribute start_timestamp date
@frequency quarterly
@horizon 2
@data
A:1990-01-01 00-00-00:1,?,3
B:2000-07-01 00-00-00:4.125,5
"""


def test_series_are_aligned_at_their_ends(read):
    dataset = read(TSF_TEXT, "m.tsf", future_step_count=1)
    assert (dataset.ids, dataset.horizon, dataset.seasons) == (("A", "B"), 2, (4,))
    assert_array_equal(dataset.values[..., 0], [[1, np.nan, 3], [np.nan, 4.125, 5]])
    assert list(format_iso_times(dataset.times[:, -1])) == ["1990-10-01", "2001-01-01"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4.125", "four", "line 8: 'four'"),
        ("B:", "A:", "line 8: duplicate series id A"),
        ("B:", "", "line 8: expected 2 attributes"),
        ("2000-07-01", "2000-13-01", "line 8: '2000-13-01 00-00-00' is not a time"),
        ("quarterly", "often", "@frequency 'often'"),
        ("@horizon 2", "@horizon 0", "@horizon '0'; expected a positive integer"),
        ("@data", "", "line 7: expected @data"),
    ],
)
def test_invalid_file_is_rejected(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TSF_TEXT.replace(old, new), "m.tsf")
