import threading
from concurrent.futures import CancelledError

import av
import numpy as np
import pytest

from extractors.errors import InputError
from extractors.export.playback import playable
from extractors.media.audio import sound_blocks
from extractors.media.colour import PQ
from extractors.media.frames import read_frames
from extractors.media.probe import probe
from tests.clock_videos import BEEP_SECONDS, FORMS, X265, read_clock, write_clock_video, write_form


def packet_sizes(path):
    with av.open(str(path)) as container:
        return [packet.size for packet in container.demux(video=0) if packet.size]


def beep_seconds(media):
    samples = np.concatenate(list(sound_blocks(media, 8000)), axis=1)[0]
    return np.argmax(abs(samples) > 0.2) / 8000


@pytest.mark.parametrize("name", FORMS)
def test_does_the_least_that_will_play_and_keeps_the_clock(tmp_path, name):
    path, hidden = write_form(tmp_path, name)
    before, media = path.read_bytes(), probe(path)
    copy = probe(playable(media, tmp_path / "copies"))

    assert path.read_bytes() == before
    if copy.path == path:
        assert not (tmp_path / "copies").exists()
        done = "nothing"
    else:  # A new container changes a packet by no more than its framing.
        sizes = packet_sizes(path), packet_sizes(copy.path)
        same = len(sizes[0]) == len(sizes[1]) and np.ptp(np.subtract(*sizes)[1:8]) <= 1
        done = "remux" if same else "transcode"
    assert done == FORMS[name][0]
    assert (copy.width, copy.height) == (media.width, media.height)
    assert copy.origin == pytest.approx(0, abs=0.03)
    assert copy.duration == pytest.approx(media.duration, abs=0.11)
    assert read_clock(read_frames(copy, [3.05], (64, 48))[0]) == pytest.approx(3 + hidden, abs=0.11)
    if media.has_audio:
        assert beep_seconds(media) == pytest.approx(BEEP_SECONDS - hidden, abs=0.05)
        assert beep_seconds(copy) == pytest.approx(beep_seconds(media), abs=0.03)


@pytest.mark.parametrize(
    ("name", "codec", "is_copied"),
    [("a.mp3", "mp3", False), ("a.flac", "flac", False), ("a.aac", "aac", True), ("a.m4a", "alac", True)],
)
def test_sound_alone(tmp_path, name, codec, is_copied):
    media = probe(write_clock_video(tmp_path / name, None, codec))
    copy = probe(playable(media, tmp_path))
    assert (copy.path != media.path) == is_copied
    assert beep_seconds(copy) == pytest.approx(beep_seconds(media), abs=0.03)


def test_hdr_white_stays_white(tmp_path):
    reference_white = round(0.58 * 255)  # 203 nits in PQ: a middling grey if taken for ordinary video.
    with av.open(str(tmp_path / "hdr.mp4"), "w") as output:
        stream = output.add_stream("libx265", 10, options=X265, width=64, height=64, pix_fmt="yuv420p10le")
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace = PQ, 9, 9
        frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), reference_white, np.uint8), "rgb24")
        output.mux(stream.encode(frame) + stream.encode(None))
    with av.open(str(playable(probe(tmp_path / "hdr.mp4"), tmp_path))) as copy:
        (shown,) = copy.decode(video=0)
    assert shown.color_trc == 1
    assert shown.to_ndarray(format="rgb24").mean() > 220


def test_a_cut_off_file_plays_as_far_as_it_goes(tmp_path):
    path = write_clock_video(tmp_path / "download.mp4", audio="aac", seconds=20, movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    media = probe(path)
    copy = probe(playable(media, tmp_path))
    assert media.cut_off
    assert not copy.cut_off
    assert copy.duration == pytest.approx(media.duration, abs=0.5)


def test_joined_recordings_whose_timestamps_go_back_still_play(tmp_path):
    path = write_clock_video(tmp_path / "joined.ts", audio="aac")
    path.write_bytes(path.read_bytes() * 2)
    copy = probe(playable(probe(path), tmp_path))
    assert read_clock(read_frames(copy, [2.05], (64, 48))[0]) == pytest.approx(2, abs=0.11)


def test_transcodes_on_request_and_only_once(tmp_path):
    media = probe(write_form(tmp_path, "plain.webm")[0])
    reports = []
    for _ in range(2):
        copy = probe(playable(media, tmp_path, lambda task, part: reports.append(part), transcode=True))
    assert (copy.video_codec, copy.audio_codec) == ("h264", "aac")
    assert reports == sorted(reports)
    assert reports.count(1.0) == 1


def test_cancelling_stops_at_once_and_leaves_nothing_behind(tmp_path):
    media, cancelled = probe(write_form(tmp_path, "divx.avi")[0]), threading.Event()
    reports = []

    def cancel(task, fraction):
        reports.append(fraction)
        cancelled.set()

    with pytest.raises(CancelledError):
        playable(media, tmp_path / "copies", cancel, cancelled)
    assert len(reports) == 1
    assert not list((tmp_path / "copies").iterdir())


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    media = probe(write_form(tmp_path, "divx.avi")[0])
    with pytest.raises(InputError, match="Cannot write a playable copy of divx"):
        playable(media, media.path / "copies")
