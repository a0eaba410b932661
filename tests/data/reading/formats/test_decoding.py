import pytest

from benchmarks.errors import InputError


def make_csv(target):
    return f"date,{target}\n2020-01-01,1\n2020-01-02,2\n"


@pytest.mark.parametrize(
    ("encoding", "target"),
    [("cp1251", "Продажи"), ("gbk", "销量"), ("shift_jis", "売上"), ("utf-16-le", "größe")],
)
def test_encoding_option_decodes_files_and_directories(read, tmp_path, encoding, target):
    assert read(make_csv(target).encode(encoding), encoding=encoding).targets == (target,)
    assert read(tmp_path, encoding=encoding).targets == (target,)


def test_byte_order_mark_is_removed(read):
    dataset = read(make_csv("y").encode("utf-8-sig"), encoding="utf-8", time="date")
    assert dataset.frequency.label == "daily"


@pytest.mark.parametrize(("encoding", "expected"), [("cp1252", 1), ("utf-8", 0), ("utf-16", 0)])
def test_assumed_code_page_is_reported(read, encoding, expected):
    notes = read(make_csv("réalisées").encode(encoding)).notes
    assert sum("cp1252" in note and "--encoding" in note for note in notes) == expected


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("klingon", "--encoding 'klingon' is not a text encoding"),
        ("base64", "--encoding 'base64' is not a text encoding"),
        ("utf-8", "data.csv, line 4: byte 0x81 is invalid in --encoding utf-8"),
        (None, "data.csv is neither Unicode nor Windows-1252.*--encoding"),
    ],
)
def test_decoding_error_names_the_option(read, encoding, message):
    with pytest.raises(InputError, match=message):
        read(make_csv("y").encode() + b"\x81\n", encoding=encoding)


def test_cp1252_is_detected(read):
    assert read(make_csv("réalisées €").encode("cp1252")).targets == ("réalisées €",)
