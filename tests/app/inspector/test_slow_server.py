"""What the server says late undoes nothing that the visitor has done since, on the Inspect tab."""

import time

from playwright.sync_api import expect

from grounding.evaluation.labels import read_labels
from tests.app import driving as drive
from tests.app.holding import Held


def test_a_late_explanation_leaves_the_playhead_and_the_saved_label(open_inspector):
    page = open_inspector()
    explanation = Held(page, "explain")
    page.locator("#cases .query").first.click()
    explanation.wait()
    case = page.locator("#case")
    case.get_by_role("slider", name="Timeline").press("Home")
    case.locator("#save").click()
    expect(case.locator("#savedText")).to_contain_text("Saved")
    explanation.release()
    case.locator("#stage[data-state=done]").wait_for()
    assert drive.playhead(case) == 0
    assert "Saved" in case.locator("#savedText").inner_text()


def test_a_label_is_saved_to_its_own_case_though_the_next_is_asked_for(
    open_inspector, planted_set, label_folder
):
    page = open_inspector({"labels": planted_set[0], "predictions": planted_set[1]})
    (words := page.get_by_label("Filter the cases")).fill("query 40")
    page.locator("#cases .query").click()
    save = Held(page, "save", unsent=True)
    page.locator("#case #save").click()
    save.wait()
    page.locator("#siblings").get_by_text("query 50").click()
    page.wait_for_timeout(1000)  # Time for the next case to overtake, if it could.
    save.release()
    expect(page.get_by_role("textbox", name="The query")).to_have_value("query 50 is shifted")
    assert [label.qid for path in label_folder.glob("*.jsonl") for label in read_labels(path)[0]] == [40]

    state = Held(page, "state")
    page.get_by_role("button", name="Overview").click()
    row = page.locator("#cases tr", has_text="query 40").element_handle()
    words.focus()
    state.release()
    expect(page.locator("#cases tr", has_text="query 40")).to_contain_text("corrected")
    assert row.evaluate("row => row.isConnected")
    expect(words).to_be_focused()


def test_a_cancelled_form_does_not_close_the_next(open_inspector, planted_set):
    labels, first, second = planted_set
    page = open_inspector({"labels": labels, "predictions": first})
    adding = Held(page, "addEvaluation")
    page.get_by_role("button", name="Compare…").click()
    page.set_input_files("dialog [name=predictions]", second)
    page.locator("#submit").click()
    adding.wait()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Open a set").click()
    adding.release()
    page.locator("#wins button").first.wait_for()
    assert page.get_by_role("dialog").is_visible()


def test_progress_leaves_the_menus_alone_and_an_evaluation_is_cancelled_once(open_inspector, monkeypatch):
    page, fractions = open_inspector(), [0]

    def endless(finder, labels, *, progress, **options):
        while True:
            time.sleep(0.05)
            progress("Evaluating", fractions[-1])

    monkeypatch.setattr("app.inspector.study.predict", endless)
    page.get_by_role("button", name="Compare…").click()
    page.locator("#submit").click()
    expect(page.locator("#task")).to_contain_text("0 of 18")
    option = page.locator("#evaluationChoice option").first.element_handle()
    fractions.append(0.5)
    expect(page.locator("#task")).to_contain_text("9 of 18")
    assert option.evaluate("option => option.isConnected")

    dropping = Held(page, "dropEvaluation")
    (cancel := page.get_by_role("button", name="Cancel")).click()
    assert not cancel.is_visible()
    dropping.release()
    expect(page.locator("#evaluationChoice option")).to_have_text(["Auto"])


def test_why_opens_no_case_once_the_visitor_has_gone_on(open_page):
    page = open_page()
    page.get_by_role("button", name="Try the example").click()
    drive.final_answer(page)
    menu = Held(page, "menu")
    page.get_by_role("button", name="Why?").click()
    menu.wait()
    page.get_by_role("button", name="Overview").click()
    page.locator("#cases .query", has_text="rocket").click()
    page.locator("#stage[data-state=done]").wait_for()
    menu.release()
    page.locator("#stage[data-state=done]").wait_for()
    assert "rocket" in page.get_by_role("textbox", name="The query").input_value()
