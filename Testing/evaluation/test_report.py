import csv
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from petgan.core.result import Chart, Result, Series, Table
from petgan.report.charts import chart_svg
from petgan.report.html import SHOWN_ROWS, write_report

TEXT = '<script>alert("김")</script> $\\x$ {{ 1 }}'


def texts(chart):
    return {node.text for node in ElementTree.fromstring(chart_svg(chart)).findall(".//{*}text")}


@pytest.fixture
def report(tmp_path):
    rows = [[TEXT, 0.123456], ["=1+1", None], *[["007", n] for n in range(SHOWN_ROWS)]]
    result = Result(
        values={TEXT: TEXT},
        files={"scan": tmp_path / "patient.nii"},
        tables={"../../t": Table(TEXT, [TEXT, "value"], rows, TEXT)},
        charts={"c": Chart(TEXT, "bar", "x", "y", [Series(TEXT, [TEXT], [1.0])], caption=TEXT)},
        notes=[TEXT],
    )
    return write_report(result, tmp_path / "report.html", TEXT, TEXT)


def test_tables_are_whole_and_safe_beside_the_page(report):
    (file,) = (report.parent / "tables").iterdir()
    rows = list(csv.reader(file.read_text(encoding="utf-8-sig").splitlines()))
    assert len(rows) == SHOWN_ROWS + 3
    assert not rows[2][0].startswith("=")
    page = report.read_text(encoding="utf-8")
    assert "<script" not in page
    assert "patient" not in page


def test_the_page_stands_alone_in_a_browser(report, page, tmp_path_factory):
    alone = tmp_path_factory.mktemp("elsewhere") / "report.html"
    alone.write_bytes(report.read_bytes())
    page.goto(alone.as_uri())
    assert page.inner_text("h1") == TEXT
    assert page.locator("td").all_text_contents()[:5] == [TEXT, "0.1235", "=1+1", "–", "007"]
    assert page.evaluate("document.images[0].naturalWidth") > 0
    page.click("summary")
    with page.expect_download() as download:
        page.click("text=Download CSV")
    assert download.value.path().read_bytes() == next(report.parent.glob("tables/*")).read_bytes()


@pytest.mark.parametrize("kind", ["line", "bar", "scatter"])
def test_charts_keep_text_and_bear_missing_values(kind):
    series = [
        Series("_first", [1, 2], [0.5, None], [0.4, None], [0.6, None]),
        Series("$a$", [1, 2], [0.5, 0.5], dashed=True),
        Series("empty", [], []),
    ]
    chart = Chart("Title", kind, TEXT, "y", series)
    assert texts(chart) >= {"_first", "$a$", TEXT}
    assert chart_svg(chart) == chart_svg(chart)


@settings(max_examples=8)
@given(st.text(st.sampled_from("a<>&'\"$\\_^{}%한"), min_size=1, max_size=12))
def test_any_title_is_drawn_as_it_is(title):
    assert title in texts(Chart(title, "line", "x", "y", []))
