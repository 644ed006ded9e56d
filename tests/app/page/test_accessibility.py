"""axe-core finds nothing serious in any view, light or dark."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from app.page.serving import serving
from grounding.video import Video
from tests.app import driving as drive
from tests.app.answers import prepared

AXE = Path(__file__).parents[3] / "node_modules/axe-core/axe.min.js"
FINDINGS = """async () => {
    await Promise.all(document.getAnimations().map((animation) => animation.finished));
    const { violations, passes } = await axe.run({ resultTypes: ["violations"] });
    if (!passes.length) throw new Error("Nothing was checked.");
    return violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""


@pytest.fixture(scope="session")
def axe():
    return AXE.read_text(encoding="utf-8")


@pytest.fixture
def audit(axe):
    """Checks what is on show in both themes. The test fails at its end, with every finding."""
    findings = []

    def audit(page, view):
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe)
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            if page.locator("gradio-app").count():
                page.wait_for_function("dark => document.body.matches('.dark') == dark", arg=scheme == "dark")
            findings.extend(f"{view}, {scheme}: {finding}" for finding in page.evaluate(FINDINGS))

    yield audit
    assert not findings, "\n".join(findings)


def test_a_fault_planted_in_a_shadow_root_is_found(open_page, axe):
    page = open_page()
    page.evaluate(axe)
    page.locator("#choose").evaluate("button => button.replaceChildren()")
    assert [finding.split()[0] for finding in page.evaluate(FINDINGS)] == ["button-name"]


def test_the_search_tab(open_page, audit):
    page = open_page()
    page.set_input_files("#videoFile", {"name": "a.mp4", "mimeType": "video/mp4", "buffer": b"not a video"})
    expect(page.get_by_role("alert")).to_contain_text("not a video")
    audit(page, "welcome, with an error")
    page.get_by_role("button", name="Try the example").click()
    drive.final_answer(page)
    audit(page, "results and the export bar")
    menus = page.locator("details.menu:visible").all()
    assert menus
    for menu in menus:
        menu.locator("summary").click()
        audit(page, f"the menu {menu.get_attribute('id')}")
        page.keyboard.press("Escape")
    assert not drive.search(page, "a dog jumps into the lake")["found"]
    drive.unfold_guesses(page)
    audit(page, "not found")


def test_many_matches(open_page, audit, monkeypatch):
    answer = prepared(*((start, start + 0.5) for start in range(40)), guesses=[(44, 46)], top=41)
    monkeypatch.setattr(Video, "stream", lambda *_, **__: [answer])
    page = open_page()
    page.get_by_role("button", name="Try the example").click()
    drive.final_answer(page)
    drive.unfold_guesses(page)
    drive.crawl(page)
    page.get_by_role("button", name="Play all").click()
    audit(page, "many matches")
    drive.export_menu(page)
    audit(page, "the export of many matches")


def test_the_library_tab(finder, new_tab, audit, planted_video, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    shutil.copy(planted_video.path, folder)
    (folder / "broken.mp4").write_bytes(b"not a video")
    with serving(finder, library=tmp_path / "library") as url:
        page = new_tab()
        page.goto(url)
        page.get_by_label("The path of a folder").fill(str(folder))
        audit(page, "empty library")
        page.keyboard.press("Enter")
        page.locator("#failures li").wait_for()
        expect(page.locator("#shelf #working")).to_be_hidden()
        page.get_by_label("Search all the videos").fill(planted_video.query)
        page.keyboard.press("Enter")
        page.locator("#finds #grid li").first.wait_for()
        audit(page, "library")
        page.close()


def test_the_inspect_tab(open_page, audit):
    page = open_page(viewport={"width": 1360, "height": 1300})
    page.get_by_role("tab", name="Inspect").click()
    page.locator("#cases tr").first.wait_for()
    page.get_by_role("button", name="Download").click()
    audit(page, "overview")
    page.get_by_role("button", name="Open a set").click()
    audit(page, "dialog")
    page.keyboard.press("Escape")
    page.locator("#cases .query").first.click()
    page.locator("#stage[data-state=done]").wait_for()
    audit(page, "case")


def test_the_password_form(public_server, new_tab, audit):
    with public_server(password="word") as url:
        page = new_tab()
        page.goto(url)
        audit(page, "password")
