import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from extractors.cache import Cache
from extractors.text.cue import Cue
from extractors.text.subtitles.files import to_srt
from tests.videos import write_video


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Features start cold and stay out of the user's cache. Prepared models, slow to make, are shared."""
    models, root = Cache().models, tmp_path_factory.mktemp("cache")
    models.mkdir(parents=True, exist_ok=True)
    Cache(root).models.symlink_to(models)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCRUBLESS_CACHE", str(root))
        patch.setenv("SCRUBLESS_WHISPER", "base")
        yield root


@pytest.fixture(scope="session")
def finder(own_cache):
    from scrubless import Finder

    return Finder()


@dataclass(frozen=True)
class Planted:
    path: Path
    query: str
    start: float
    end: float
    duration: float


@pytest.fixture(scope="session")
def planted_video(tmp_path_factory):
    """A silent video with a cat in it from 12.4 s to 17.6 s."""
    scenes = [("coffee", 6), ("rocket", 6.4), ("chelsea", 5.2), ("coins", 6.4), ("brick", 6)]
    return Planted(
        write_video(tmp_path_factory.mktemp("planted") / "planted.mp4", scenes), "a cat", 12.4, 17.6, 30
    )


@pytest.fixture(scope="session")
def library_videos(planted_video, tmp_path_factory):
    """A folder to leave unchanged. In it are a cat, an astronaut, and a line about parking at 8 s."""
    folder = tmp_path_factory.mktemp("library") / "videos"
    (folder / "2024").mkdir(parents=True)
    shutil.copy(planted_video.path, folder / "cat.mp4")
    write_video(folder / "2024" / "space.mp4", [("grass", 7), ("astronaut", 8), ("camera", 6)])
    write_video(folder / "talk.mp4", [("brick", 20)])
    lines = [
        "Good morning, everyone.",
        "Thanks for coming.",
        "Parking costs nine euros a day.",
        "See you soon.",
    ]
    cues = [Cue(4 * number, 4 * number + 3.5, line) for number, line in enumerate(lines)]
    (folder / "talk.srt").write_text(to_srt(cues))
    return folder
