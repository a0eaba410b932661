"""The index of the published reports."""

import html
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

from benchmarks.reporting.published_index import INDEX_RENDERERS, write_published_index
from tests.helpers.data import make_monthly_frame

ROOT = Path(__file__).parents[2]
REPORTS = Path("reports/published")
DESCRIPTION = "Sales <b>by</b> *month*."


@pytest.fixture
def publish_suite(cli):
    make_monthly_frame().to_csv("sales.csv", index=False)
    Path("suite.toml").write_text(f'description = "{DESCRIPTION}"\ndata = "sales.csv"\nhorizon = 6')
    return lambda name: cli(f"run --suite suite.toml --models drift --name '{name}' --publish")


def test_index_describes_and_links_every_readable_run(publish_suite):
    publish_suite("corrupt")
    Path("results/published/corrupt/run.json").write_text("{")
    publish_suite("a #1")
    publish_suite("b")

    page, markdown = ((REPORTS / name).read_text("utf-8") for name in INDEX_RENDERERS)

    page_links = re.findall(r'<a href="([^"#]+)"', page)
    assert list(map(unquote, page_links)) == ["a #1/index.html", "b/index.html"]
    assert re.findall(r"\]\((.+)\)", markdown) == ["a%20%231/README.md", "b/README.md"]
    assert page.count(html.escape(DESCRIPTION)) == 2
    assert markdown.count(r"Sales \<b\>by\</b\> \*month\*.") == 2
    headline = re.search("<strong>.+</strong>", (REPORTS / "b/index.html").read_text("utf-8"))[0]
    assert page.count(headline) == 2


def test_user_readme_stops_publishing_before_training(publish_suite):
    REPORTS.mkdir(parents=True)
    (REPORTS / "README.md").write_text("the user's text")
    status, _, errors = publish_suite("sales")
    assert status == 2
    assert "README.md (not written by benchmarks)" in errors
    assert not list(Path("results").rglob("*.forecast"))


def test_committed_index_is_current(tmp_path):
    reports = shutil.copytree(ROOT / REPORTS, tmp_path / "published")
    write_published_index(ROOT / "results/published", reports)
    for name in INDEX_RENDERERS:
        assert (reports / name).read_text("utf-8") == (ROOT / REPORTS / name).read_text("utf-8")
