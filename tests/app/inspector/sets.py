"""A labelled set with planted mistakes, and ways to read back what the inspector draws."""

import json
from pathlib import Path

from tests.toy_data import write_lines

MARKUP = "</script><img src=x onerror=window.hacked=1><b>${window.hacked=1}"
LINK = '<a href="//x">'
FORMULA = '=HYPERLINK("x");=1+1'
ANSWERS = {
    "right": [[40, 50]],
    "too long": [[10, 80]],
    "wrong place": [[0, 10]],
    "shifted": [[45, 55]],
    "ranked lower": [[0, 10], [40, 50]],
    "too short": [[44, 46]],
    "missed": [],
}
COUNTS = dict(zip(ANSWERS, (20, 15, 9, 7, 5, 3, 1), strict=True))
KINDS = [kind for kind, count in COUNTS.items() for _ in range(count)]


def write_set(folder):
    """60 queries whose true moment is 40-50 s, and two evaluations: the planted mistakes, and one that
    mends 9 and spoils 4. Gives the three files."""
    queries = [f"query {qid} is {kind}" for qid, kind in enumerate(KINDS)]
    queries[35:37] = MARKUP, FORMULA
    labels = [
        {"qid": qid, "query": query, "vid": f"v{qid % 10}", "duration": 100, "relevant_windows": [[40, 50]]}
        | {"type": LINK if qid % 3 else "plain"}
        for qid, query in enumerate(queries)
    ]
    rival = ["wrong place"] * 4 + ["right" if kind == "wrong place" else kind for kind in KINDS[4:]]
    evaluations = [
        [{"qid": qid, "pred_relevant_windows": ANSWERS[kind]} for qid, kind in enumerate(kinds)]
        for kinds in (KINDS, rival)
    ]
    names = ("labels.jsonl", "first.jsonl", "second.jsonl")
    return [
        write_lines(folder / name, rows) for name, rows in zip(names, (labels, *evaluations), strict=True)
    ]


def tile(page, name):
    return page.locator(".tile", has=page.get_by_role("heading", name=name, exact=True))


def plot(scope, name):
    return scope.locator(f"figure[data-name={name}] .js-plotly-plot")


def traces(scope, name):
    return json.loads(plot(scope, name).evaluate("plot => JSON.stringify(plot.data)"))


def pixel_of(scope, name, x, y):
    """Where on the page a figure draws these values."""
    plot(scope, name).scroll_into_view_if_needed()
    find = """(plot, [x, y]) => {
        const { xaxis, yaxis } = plot._fullLayout, { left, top } = plot.getBoundingClientRect();
        return [left + xaxis._offset + xaxis.l2p(x), top + yaxis._offset + yaxis.l2p(y)];
    }"""
    return plot(scope, name).evaluate(find, [x, y])


def click_figure(page, name, x, y):
    page.mouse.move(*pixel_of(page, name, x, y))
    plot(page, name).locator(".hovertext").wait_for()
    page.mouse.down()
    page.mouse.up()


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return Path(download.value.path())
