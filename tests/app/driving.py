"""Does on the page what a visitor does, and reads back what is drawn."""

import numpy as np
from playwright.sync_api import expect


def search(page, sentence):
    page.get_by_label("Describe the moment").fill(sentence)
    page.keyboard.press("Enter")
    return final_answer(page)


def final_answer(page):
    page.locator("#results[data-state=done], #error:visible").first.wait_for()
    assert page.get_by_role("alert").all_inner_texts() == []
    return page.locator("#player").evaluate("player => player.answer")


def segment(page):
    return page.locator("#player").evaluate("({ segment }) => segment && [segment.start, segment.end]")


def unfold_guesses(scope):
    """Where there are any."""
    for summary in scope.locator(".fold:not([open]) summary:visible").all():
        summary.click()


def export_menu(page):
    page.locator("#all summary").click()
    return page.locator("#picks").get_by_role("checkbox")


def saved(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path, download.value.url


def playhead(scope):
    return scope.locator("#video").evaluate("video => video.currentTime")


def is_paused(scope):
    return scope.locator("#video").evaluate("video => video.paused")


def wait_for_pause(scope):
    expect(scope.locator("#video")).to_have_js_property("paused", True)


def wait_for_picture(scope):
    expect(scope.locator("#video")).to_have_js_property("seeking", False)
    expect(scope.locator("#video")).to_have_js_property("readyState", 4)


def crawl(scope):
    """What plays then stays near its place, however long the test's next step takes."""
    scope.locator("#video").evaluate("video => { video.playbackRate = 1 / 16 }")


def drag_handle(page, handle, fraction, scope=None):
    handle.hover()
    page.mouse.down()
    page.mouse.move(*point_on_timeline(scope or page, fraction))
    page.mouse.up()


def drawn_heat(scope, canvas="#heat"):
    """How light the strip is in each column of pixels, from 0 to 1. The scale gets lighter as scores rise."""
    read = "c => [...c.getContext('2d').getImageData(0, c.height - 2, c.width, 1).data]"
    expect(scope.locator(canvas)).not_to_have_js_property("width", 0)  # As it is on a tab just turned to.
    pixels = np.reshape(scope.locator(canvas).evaluate(read), (-1, 4))
    return pixels[:, :3] @ [0.299, 0.587, 0.114] / 255


def drawn_peak(scope, canvas="#heat"):
    """How far along the timeline its hottest point is drawn, from 0 to 1."""
    heat = drawn_heat(scope, canvas)
    return (np.flatnonzero(heat == heat.max()).mean() + 0.5) / len(heat)


def drawn_span(scope, mark="#segment"):
    """How far along the timeline a mark starts and ends, from 0 to 1."""
    read = """mark => {
        const track = mark.getRootNode().querySelector("#scrub").getBoundingClientRect();
        const box = mark.getBoundingClientRect();
        return [box.left, box.right].map(x => (x - track.left) / track.width);
    }"""
    return scope.locator(f"{mark}:visible").evaluate(read)


def point_on_timeline(scope, fraction):
    box = scope.locator("#scrub").bounding_box()
    return box["x"] + fraction * box["width"], box["y"] + box["height"] - 8


def mean_colour(canvas):
    """A canvas's mean red, green and blue, once something is drawn on it."""
    read = """async canvas => {
        const pixels = () => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
        for (let i = 0; i < 2400 && !pixels()[3]; i++) await new Promise(go => setTimeout(go, 50));
        const sums = [0, 0, 0, 0];
        pixels().forEach((value, i) => (sums[i % 4] += value));
        return sums.slice(0, 3).map(sum => sum / canvas.width / canvas.height);
    }"""
    return np.array(canvas.evaluate(read))
