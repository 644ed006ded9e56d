import itertools
import threading

from grounding.spans import iou
from tests.videos import QUERIES, write_video

HELD_SECONDS = 10
"""For each batch of pictures. Only a stream that gives no preview waits it out."""


def test_an_answer_comes_before_all_pictures_are_embedded(finder, tmp_path, monkeypatch):
    path = write_video(tmp_path / "long.mp4", [(name, 31) for name in QUERIES], fps=1)
    finder.prepare()
    encoder = type(finder.encoders.pictures)
    embed, batches, previewed = encoder.tokens, itertools.count(), threading.Event()

    def held_back(*arguments, **options):
        if next(batches):
            previewed.wait(HELD_SECONDS)
        return embed(*arguments, **options)

    monkeypatch.setattr(encoder, "tokens", held_back)
    with finder.open(path) as video:
        answers = video.stream(QUERIES["coins"])
        preview, seen = next(answers), video.status().seen
        previewed.set()
        assert not preview.final
        assert preview.moments
        assert seen < 1
        *others, last = answers
        assert not any(answer.final for answer in others)
        assert last == video.find(QUERIES["coins"])
    assert last.final
    assert iou((last.moments[0].start, last.moments[0].end), (124, 155)) > 0.5
