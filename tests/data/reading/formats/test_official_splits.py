import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading import read_train_test_files
from benchmarks.errors import InputError


def read_split(directory, train_text, test_text):
    (directory / "train.csv").write_text(train_text)
    (directory / "test.csv").write_text(test_text)
    return read_train_test_files(directory / "train.csv", directory / "test.csv")


def test_test_values_are_appended_by_id_and_padded_to_horizon(tmp_path):
    data = read_split(tmp_path, "id,V1,V2,V3\na,4,2,9\nb,7,5,\n", "id,V1,V2\nb,3,\na,8,6\n")
    assert (data.horizon, [series.id for series in data.panel]) == (2, ["a", "b"])
    assert_array_equal(data.panel[0].values, [4, 2, 9, 8, 6])
    assert_array_equal(data.panel[1].values, [7, 5, 3, np.nan])


def test_id_in_only_one_file_is_rejected(tmp_path):
    with pytest.raises(InputError, match=r"Only one of train\.csv and test\.csv has b"):
        read_split(tmp_path, "a,4,2,9\nb,7,5,8\n", "a,8,6\n")
