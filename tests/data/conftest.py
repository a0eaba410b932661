import pytest

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.reading import read_dataset


@pytest.fixture
def read(tmp_path):
    """Return a function that reads a path, a DataFrame, or text or bytes written to a file."""

    def read_source(source, name="data.csv", future_step_count=0, future_data=None, **options):
        if isinstance(source, str | bytes):
            content = source.encode() if isinstance(source, str) else source
            source = tmp_path / name
            source.write_bytes(content)
        return read_dataset(
            source,
            ReadOptions(**options),
            future_step_count=future_step_count,
            future_data=future_data,
        )

    return read_source
