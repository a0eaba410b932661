import numpy as np
import pandas as pd
import pytest

from benchmarks.errors import InputError


@pytest.fixture
def components():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.uniform(100, 900, (60, 3)), columns=["a", "b", "other"])


@pytest.mark.parametrize(
    ("formula", "relation", "leaking_columns"),
    [
        (lambda frame: frame.a + frame.b, "linear function", "a and b"),
        (lambda frame: (frame.a + frame.b).round(), "linear function", "a and b"),
        (lambda frame: frame.a * frame.b, "product", "a and b"),
        (lambda frame: np.exp(frame.b / 100), "monotonic", "b"),
        (lambda frame: frame.a.shift(1), "shifted by one step", "a"),
    ],
)
def test_leaking_future_columns_are_rejected(read, components, formula, relation, leaking_columns):
    frame = components.assign(y=formula(components))
    with pytest.raises(InputError, match=rf"{relation}.*--future {leaking_columns}\. Use --past"):
        read(frame, target="y", future=["a", "b", "other"])
    assert read(frame, target="y", past=["a", "b"]).past_names == ("a", "b")


def test_strong_but_inexact_covariate_is_accepted(read, components):
    frame = components.assign(y=3 * components.a + components.other / 20)
    assert read(frame, target="y", future="a").known_names == ("a",)


def test_target_as_future_covariate_is_rejected(read, components):
    with pytest.raises(InputError, match="--target and --future"):
        read(components, target="a", future="a")
