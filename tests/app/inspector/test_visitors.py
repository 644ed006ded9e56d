"""What a visitor can and cannot reach, and what becomes of saved labels."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from app.inspector.case.case import OpenCase
from app.inspector.case.corrections import Corrections
from app.inspector.study import Evaluation, Inspection, Study
from app.inspector.tab import InspectorTab
from app.search.models import ModelMenu
from app.search.preparation import Preparation
from app.search.tab import SearchTab
from app.server.gate import Gate
from app.server.settings import Settings
from app.server.uploads import handle_for
from assets import EXAMPLE_VIDEO
from extractors.errors import InputError
from grounding.checkpoint import checkpoint_path
from grounding.evaluation.labels import Label, read_labels
from tests.app.inspector.sets import downloaded


@pytest.fixture
def uploads(planted_set):
    """The form that opens the planted set, as if its files had been uploaded."""
    return {"labels": handle_for(planted_set[0]), "predictions": handle_for(planted_set[1])}


def inspector(finder, opening, settings, *sessions):
    gate = Gate(settings)
    tab = InspectorTab(SearchTab(finder, ModelMenu(), Preparation(), gate), opening, gate)
    for session in sessions:
        tab.desks.sit(session, f"the key of {session}")
    return tab


@pytest.fixture
def opening(planted_set):
    study = Study.read(planted_set[0])
    return Inspection(study, [Evaluation.read(planted_set[1], study)])


@pytest.fixture
def public(finder, opening):
    """A server that is open to others, on a set of the operator's. It has room for four desks."""
    tab = inspector(finder, opening, Settings.read(public=True, visitors=1), "visitor", "first", "second")
    yield tab
    tab.desks.end_all()


def test_no_visitor_of_a_public_server_can_name_a_path(public, uploads, planted_set):
    paths = dict.fromkeys(("videos", "subtitles", "features"), EXAMPLE_VIDEO.parent)
    paths |= {"labels": planted_set[0], "labelsPath": planted_set[0], "predictions": planted_set[1]}
    for name, path in paths.items():
        with pytest.raises(InputError, match=r"reads no paths|was not uploaded"):
            public.open_set("visitor", uploads | {name: str(path)})
    for name in ("checkpoint", "model"):
        with pytest.raises(InputError, match=r"reads no paths|no model called"):
            public.add_evaluation("visitor", {name: str(checkpoint_path("gmu"))})
    public.open_set("visitor", uploads)
    assert public.state("visitor")["queries"] == 60


def test_visitors_share_neither_evaluations_nor_labels(public, uploads, label_folder):
    public.add_evaluation("first", uploads)
    public.open_case("first", 0, 0)
    assert public.save("first", "v0", "a private sentence", [[1, 2]]) == {"saved": ((1, 2),), "path": None}
    assert [evaluation["name"] for evaluation in public.state("first")["evaluations"]] == [
        "first.jsonl",
        "first.jsonl (2)",
    ]
    assert "private" in public.labels("first", "whole")

    assert len(public.state("second")["evaluations"]) == 1
    assert "private" not in public.labels("second", "whole")
    for request in (lambda: public.predictions("second", 1), lambda: public.labels("second", "case")):
        with pytest.raises(InputError):
            request()
    assert not label_folder.exists()


def test_labels_outlast_a_dropped_connection_and_a_desk_that_has_to_make_way(public):
    public.open_case("first", 0, 0)
    public.desks.leave("first")
    public.save("first", "v0", "a private sentence", [[1, 2]])
    for newcomer in ("fourth", "fifth"):
        public.desks.sit(newcomer, newcomer)
    with pytest.raises(InputError, match="reload"):
        public.state("first")
    with pytest.raises(InputError, match="as many visitors as it takes"):
        public.desks.sit("sixth", "sixth")
    public.desks.leave("second")
    public.desks.sit("first, reloaded", "the key of first")
    assert "private" in public.labels("first, reloaded", "set")


def test_a_reload_keeps_the_set_the_evaluations_and_the_labels(public_server, new_tab, planted_set):
    with public_server() as url:
        page = new_tab(viewport={"width": 1360, "height": 1300})
        page.on("dialog", lambda warning: warning.accept())
        page.goto(url)
        page.get_by_role("tab", name="Inspect").click()
        page.locator("#setName:not(:empty)").wait_for()
        page.get_by_role("button", name="Open a set").click()
        for name, file in zip(("labels", "predictions"), planted_set, strict=False):
            page.set_input_files(f"dialog [name={name}]", file)
        page.locator("#submit").click()
        expect(page.locator("#setName")).to_have_text("labels.jsonl")
        page.locator("#cases .query", has_text="wrong place").first.click()
        page.locator("#save").click()
        expect(page.locator("#savedText")).to_contain_text("Saved")

        page.reload()
        page.get_by_role("tab", name="Inspect").click()
        expect(page.locator("#setName")).to_have_text("labels.jsonl")
        expect(page.locator("#evaluationChoice")).to_have_text("first.jsonl")
        page.get_by_role("button", name="Download").click()
        (saved,) = read_labels(downloaded(page, page.get_by_role("button", name="Saved labels")))[0]
        assert saved.windows == ((0, 10),)
        page.close()


def test_an_evaluation_that_fails_says_why(finder, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    (tmp_path / "labels.csv").write_text("video,query,start,end\nbroken,a cat,1,2")
    tab = inspector(finder, None, Settings(), "user")
    tab.open_set("user", {"labelsPath": str(tmp_path / "labels.csv"), "videos": str(tmp_path)})
    while not (error := tab.state("user")["evaluations"][0]["error"]):
        assert not tab.state("user")["evaluations"][0]["ready"]
        time.sleep(0.1)
    assert "broken.mp4" in error


def test_a_correction_moves_one_moment_and_another_sentence_is_another_label(tmp_path):
    corrections = Corrections(tmp_path / "saved.jsonl")
    case = OpenCase(Label(7, "a cat", "v", 100, ((10, 20), (70, 80)), "seen"), corrections)
    case.save("a cat", [(65, 120)])
    case.save(" a  cat ", [(12, 22)])
    case.save("a dog", [(1, 2)])
    cat, dog = corrections.read().values()
    assert cat == Label(7, "a cat", "v", 100, ((12, 22), (65, 100)), "seen")
    assert (dog.query, dog.windows) == ("a dog", ((1, 2),))
    for span in ((5, 5), (110, 120), (float("nan"), 3)):
        with pytest.raises(InputError, match="empty or outside"):
            case.save("a cat", [span])


def test_saves_from_many_tabs_are_all_kept_and_a_damaged_file_is_left_alone(tmp_path):
    path = tmp_path / "saved.jsonl"

    def save(qid):
        Corrections(path).put(str(qid), Label(qid, "кошка", "v", None, ((0, 1),)))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(24)))
    assert sorted(json.loads(line)["qid"] for line in path.read_text().splitlines()) == list(range(24))

    path.write_text(damaged := path.read_text() + '{"qid": 99, "vid": "v"}\n')
    with pytest.raises(InputError, match="not a label"):
        save(25)
    assert path.read_text() == damaged
