"""The `inspect` command."""

import subprocess
import sys

import pytest

import benchmarks
from benchmarks.cli.main import main


@pytest.fixture
def run_inspect(tmp_path, capsys):
    def run_on_text(text, *flags):
        (tmp_path / "sales.csv").write_text(text, encoding="utf-8")
        status = main(["inspect", str(tmp_path / "sales.csv"), *flags])
        return status, *capsys.readouterr()

    return run_on_text


def test_csv_flag_prints_only_parsed_table(run_inspect):
    text = "Tag;Menge\n15.03.2020;3\n15.01.2020;1,5\n15.04.2020;4\n15.05.2020;5\n"
    rows = ["01-15,1.5", "02-15,", "03-15,3.0", "04-15,4.0", "05-15,5.0"]
    expected = "id,time,Menge\n" + "".join(f"series,2020-{row}\n" for row in rows)
    assert run_inspect(text, "--csv") == (0, expected, "")


def test_summary_lists_inferred_properties(run_inspect):
    _, output, _ = run_inspect("day,y,sky\n30/01/2020,1,sun\n31/01/2020,,sun\n01/02/2020,3,rain\n")
    for expected in (
        "daily",
        "7 and 365.25",
        "2020-01-30 to 2020-02-01",
        "Missing    1",
        "day first",
    ):
        assert expected in output


def test_summary_escapes_control_characters(run_inspect):
    _, output, _ = run_inspect("date,[red]y\x1b[2J\n2020-01-01,1\n2020-01-02,2\n")
    assert "[red]y\\x1b[2J" in output
    assert "\x1b" not in output


def test_home_directory_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "sales.csv").write_text("date,y\n2020-01-01,1\n2020-01-02,2\n")
    assert benchmarks.inspect("~/sales.csv")["y"].tolist() == [1, 2]
    assert main(["inspect", "~/sales.csv"]) == 0


def test_unicode_spaces_and_joiners_are_not_escaped(run_inspect):
    rows = [f"a\u00a0b\u3000c\u200cd\u202ee,2020-01-0{day},{day}\n" for day in (1, 2)]
    _, output, _ = run_inspect("id,date,y\n" + "".join(rows), "--id", "id")
    assert "a\u00a0b\u3000c\u200cd\\u202ee" in output


def test_invalid_cell_exits_with_status_2_and_one_line(run_inspect):
    status, output, errors = run_inspect("date,y\n2020-01-01,1\n2020-01-02,two\n2020-01-03,3\n")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert errors.startswith("sales.csv, line 3: 'two'")


def test_inspect_function_does_not_import_matplotlib():
    code = "import sys; from benchmarks import inspect; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "benchmarks.api.commands" in imported
    assert "matplotlib" not in imported


@pytest.mark.parametrize("source", ["panel.tsf", "training.csv --test-data test.csv"])
def test_encoding_option_applies_to_competition_files(working_directory, capsys, source):
    for name, text in {
        "panel.tsf": "@attribute series_name string\n@data\nMálaga:5,3,8,4\n",
        "training.csv": "id,V1,V2,V3\nMálaga,5,3,8\n",
        "test.csv": "id,V1\nMálaga,4\n",
    }.items():
        (working_directory / name).write_bytes(text.encode("cp850"))
    main(["inspect", *source.split()])
    assert "--encoding" in capsys.readouterr().out
    main(["inspect", *source.split(), "--encoding", "cp850", "--csv"])
    assert "Málaga" in capsys.readouterr().out
