"""Which files belong to a label, and which labels are held out."""

from unicodedata import normalize

import pytest

from extractors.errors import InputError
from grounding.evaluation.corpus import Corpus
from grounding.training.data.labelled import LabelledVideos


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"1\n00:00:01,000 --> 00:00:02,000\n{name}\n")


@pytest.mark.parametrize(
    ("vid", "name"),
    [
        ("trip", "trip.MP4"),
        ("v1.2", "v1.2.mkv"),
        ("v_abc", "abc.mp4"),
        ("s1.avi", "s1.mp4"),
        ("party", "2024/party.mov"),
        ("2024\\party.mov", "2024/party.mov"),
        ("café", normalize("NFD", "café.mp4")),
    ],
)
def test_a_video_is_found_however_it_is_named(tmp_path, vid, name):
    touch(tmp_path, name, "other.mp4", "._trip.MP4")
    assert Corpus(videos=tmp_path).video(vid) == tmp_path / name


def test_a_doubtful_or_missing_video_is_refused(tmp_path):
    touch(tmp_path, "2023/party.mov", "2024/party.mov")
    for vid, message in (("party", "may be"), ("gone", "no file for the video gone")):
        with pytest.raises(InputError, match=message):
            Corpus(videos=tmp_path).check([vid])


def test_plain_subtitles_go_before_english_and_english_before_others(tmp_path):
    touch(tmp_path, "a.srt", "a.en.srt", "b.de.srt", "b.en.srt", "c.mp4.srt")
    corpus = Corpus(subtitles=tmp_path)
    assert [corpus.cues(vid)[0].text for vid in ("a", "b.mp4", "c")] == ["a.srt", "b.en.srt", "c.mp4.srt"]
    with pytest.raises(InputError, match="no subtitles for the video d"):
        corpus.check(["a", "d"])


@pytest.mark.parametrize(("videos", "held_out", "shared"), [(10, 10, 0), (1, 1, 1)])
def test_whole_videos_are_held_out_where_there_are_several(tmp_path, videos, held_out, shared):
    touch(tmp_path, *(f"{number}.mp4" for number in range(videos)))
    rows = [f"{number},query,{start},9" for number in range(videos) for start in range(5)]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    train, validation = LabelledVideos(labels=tmp_path / "labels.csv", videos=tmp_path).split()
    assert (len(train), len(validation)) == (5 * videos - held_out, held_out)
    assert len({label.vid for label in train} & {label.vid for label in validation}) == shared
