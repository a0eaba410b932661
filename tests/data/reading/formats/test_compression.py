import bz2
import gzip
import io
import lzma
import zipfile
from compression import zstd

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from benchmarks.data.reading.limits import LIMITS
from benchmarks.errors import InputError

CSV = b"date,y\n2020-01-01,1\n2020-01-02,2\n2020-01-03,4\n"


def make_zip(content_by_name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in content_by_name.items():
            archive.writestr(name, content)
    return buffer.getvalue()


COMPRESSORS = {
    "a.csv.gz": gzip.compress,
    "a.GZ": gzip.compress,
    "a.csv.bz2": bz2.compress,
    "a.csv.xz": lzma.compress,
    "a.csv.zst": zstd.compress,
    "a.zip": lambda content: make_zip({"export/sales.csv": content}),
}


@pytest.mark.parametrize("name", COMPRESSORS)
def test_compressed_file_reads_like_its_content(read, name):
    dataset = read(COMPRESSORS[name](CSV), name)
    assert dataset.name == name
    assert_array_equal(dataset.values.ravel(), [1, 2, 4])


@pytest.mark.parametrize("name", COMPRESSORS)
def test_size_limit_applies_to_decompressed_content(read, monkeypatch, name):
    monkeypatch.setitem(LIMITS, "bytes", 10_000)
    with pytest.raises(InputError, match=f"{name} decompresses to at least .* limit is 10,000"):
        read(COMPRESSORS[name](CSV * 1_000), name)


@pytest.mark.parametrize("name", COMPRESSORS)
def test_truncated_or_uncompressed_content_is_rejected(read, name):
    for content in (COMPRESSORS[name](CSV)[:-12], CSV):
        with pytest.raises(InputError, match=f"{name} cannot be (decompressed|read)"):
            read(content, name)


def test_zip_member_is_read_by_its_suffix_and_other_files_are_skipped(read):
    parquet = pd.DataFrame({"y": [1, 2, 4]}).to_parquet()
    others = dict.fromkeys(["README.txt", "terms.pdf", "__MACOSX/._y.parquet"], b"text")
    dataset = read(make_zip({"y.parquet": parquet} | others), "a.zip")
    assert_array_equal(dataset.values.ravel(), [1, 2, 4])


def test_zip_of_tsf_file_is_competition_data(read):
    content = make_zip({"a.tsf": "@attribute name string\n@horizon 1\n@data\nT1:1,2,4\n"})
    assert read(content, "a.zip").horizon == 1


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a.csv", "b/c.xlsx"], "several files: 'a.csv' and 'b/c.xlsx'"), ([], "contains no table")],
)
def test_zip_needs_exactly_one_table(read, names, message):
    with pytest.raises(InputError, match=message):
        read(make_zip(dict.fromkeys(names, CSV)), "a.zip")


def test_directory_reads_compressed_files_only_without_uncompressed_ones(read, tmp_path):
    for name in ("north", "south"):
        (tmp_path / f"{name}.csv.gz").write_bytes(gzip.compress(CSV))
    assert read(tmp_path).ids == ("north", "south")
    (tmp_path / "east.csv").write_bytes(CSV)
    assert read(tmp_path).ids == ("east",)
