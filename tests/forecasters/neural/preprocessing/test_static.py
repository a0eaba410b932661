import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from forecasters.neural.preprocessing.static import MAX_CATEGORY_COUNT, encode_static


def test_number_is_standardized_with_missing_indicator():
    features = encode_static({"area": np.array([10, np.nan, 30])}, series_count=3)
    assert_allclose(features, [[-1, 0], [0, 1], [1, 0]])


def test_text_is_one_hot_in_most_frequent_categories():
    names = np.array([*map(str, range(40))] * 2 + ["common"] * 5)
    features = encode_static({"brand": names}, series_count=len(names))
    assert features.shape[1] == MAX_CATEGORY_COUNT
    assert_array_equal(features[:, 0] > 0, names == "common")


def test_uninformative_attributes_add_no_feature():
    static = {
        "constant": np.full(3, 7.0),
        "missing": np.full(3, np.nan),
        "country": np.array(["FR"] * 3),
        "name": np.array(["a", "b", "c"]),
    }
    assert encode_static(static, series_count=3).shape == (3, 0)
