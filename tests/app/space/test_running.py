import sys
from pathlib import Path

import pytest

from app.cli import main
from benchmarks.robustness.space import SPACE, running, search
from tests.app import driving
from tests.processes import until
from tests.videos import write_video


@pytest.fixture(scope="module")
def space(finder, tmp_path_factory):
    """The staged folder's address on a stand-in for ZeroGPU, and a function that reads what that has seen."""
    finder.prepare()  # The download that Spaces does beforehand.
    home = tmp_path_factory.mktemp("space")
    (ledger := home / "ledger").touch()
    assert main(["publish", SPACE, "--folder", str(home / "files")]) == 0
    stand_in = str(Path(__file__).with_name("stand_in"))
    variables = {"SPACES_ZERO_GPU": "true", "PYTHONPATH": stand_in, "LEDGER": str(ledger)}
    with running(home / "files", sys.executable, **variables) as url:
        yield url, lambda: ledger.read_text().splitlines()
    assert "broken" not in ledger.read_text()


def test_a_search_borrows_one_gpu_for_its_visitor_and_gives_it_back(space, planted_video):
    url, ledger = space
    best = search(url, "ada", planted_video.path, planted_video.query)["moments"][0]
    assert (best["start"], best["end"]) == pytest.approx((planted_video.start, planted_video.end), abs=0.3)
    until(lambda: "returned" in ledger())
    assert ledger().count("batch") > ledger().count("loan: ada") > 0


def test_a_visitor_to_the_page_with_no_quota_is_answered_by_the_processor(space, new_tab, tmp_path):
    url, ledger = space
    page = new_tab(extra_http_headers={"x-ip-token": "spent"})
    page.goto(url)
    page.locator("#videoFile").set_input_files(
        write_video(tmp_path / "a.mp4", [("brick", 4), ("chelsea", 4)])
    )
    assert driving.search(page, "a cat")["moments"][0]["start"] == pytest.approx(4, abs=0.3)
    assert "loan: spent" in ledger()
