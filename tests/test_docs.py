"""The examples in the docs run unchanged, their links resolve, and the API reference is current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import benchmarks
from benchmarks.cli.main import build_parser
from tests.helpers.data import make_monthly_frame

ROOT = Path(__file__).parents[1]
CODE_BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", ROOT / "datasets" / "SOURCES.md", *sorted(ROOT.glob("docs/*.md"))]
# The commands of the other pages run whole suites, or need a cluster or the extras.
EXECUTABLE_PAGES = [
    *("running", "data", "suites", "plug-ins", "forecasting"),
    *("demand-forecasting", "ensembles", "reports", "regression-check", "tuning"),
]


def find_commands(text):
    """Return the arguments of each `python -m benchmarks` command."""
    return re.findall(r"python -m benchmarks (.+)", text.replace("\\\n", ""))


@pytest.mark.parametrize("page", EXECUTABLE_PAGES)
def test_examples_run(page, cli):
    make_monthly_frame().to_csv("sales.csv", index=False)
    shutil.copytree(ROOT / "datasets", "datasets")
    for directory in ["results/core", "results/published/core"]:
        shutil.copytree(ROOT / "results/published/core", directory)
    code_blocks = CODE_BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text())

    for language, file_name, text in code_blocks:
        if file_name:
            Path(file_name).write_text(text)
        elif language == "python":
            exec(text, {"benchmarks": benchmarks})
        else:
            for command in find_commands(text):
                status, output, errors = cli(command)
                assert status == 0, output + errors
    assert any(find_commands(text) for _, _, text in code_blocks)


def test_commands_of_every_page_parse():
    texts = [text for page in PAGES for _, _, text in CODE_BLOCK.findall(page.read_text())]
    commands = [shlex.split(command) for text in texts for command in find_commands(text)]

    parsed_names = [build_parser().parse_args(arguments).command for arguments in commands]

    assert {"run", "forecast", "score", "report", "check", "inspect"} <= set(parsed_names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", file.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_source_paths_exist(page):
    paths = re.findall(r"`((?:benchmarks|forecasters|tests|perf)/[\w/.]*)`", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_api_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "generate_api.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["render_page"]()
