import os

import av
import numpy as np
import psutil
import pytest

from extractors.errors import InputError
from extractors.media.colour import HLG, PQ, to_standard_range
from extractors.media.frames import load_timeline, read_frames, read_with_decord, read_with_pyav
from extractors.media.probe import probe
from extractors.runtime.worker import run_isolated
from tests.clock_videos import FORMS, FPS, HEIGHT, WIDTH, read_clock, write_clock_video, write_form


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_frame_that_a_player_shows(tmp_path, name):
    path, hidden = write_form(tmp_path, name)
    media = probe(path)
    assert (media.width, media.height) == (WIDTH * FORMS[name][1].get("pixel_aspect", 1), HEIGHT)
    assert media.duration == pytest.approx(4 - hidden, abs=0.15)
    assert not media.cut_off

    times = np.array([3.35, 0.05, 1.15, 1.95, 2.05, 1.15])
    kept = np.array(FORMS[name][1].get("numbers", range(40))) / FPS
    expected = kept[(np.searchsorted(kept, times + hidden) - 1).clip(0)]
    seen = [read_clock(picture) for picture in read_frames(media, times, (64, 48))]
    assert seen == pytest.approx(expected)


@pytest.mark.parametrize(
    ("codec", "options"),
    [
        ("libx264", {"x264-params": "b-adapt=0:scenecut=0"}),
        ("libx264", {"x264-params": "b-adapt=0:scenecut=0:open-gop=1"}),
        ("libx265", {"x265-params": "b-adapt=0:scenecut=0:log-level=none"}),
    ],
)
def test_each_frame_around_a_keyframe_is_the_one_asked_for(tmp_path, codec, options):
    media = probe(write_clock_video(tmp_path / "a.mp4", codec, video_options=options))
    seen = [read_clock(read_frames(media, [(n + 0.5) / FPS], (64, 48))[0]) for n in range(15, 27)]
    assert seen == pytest.approx(np.arange(15, 27) / FPS)


@pytest.mark.parametrize("second_start", [0, 1, 4])
def test_joined_recordings_are_refused_only_if_their_times_start_again(tmp_path, second_start):
    parts = [write_clock_video(tmp_path / f"{n}.ts", start=10 + at) for n, at in enumerate([0, second_start])]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    if second_start == 4:
        assert [read_clock(one) for one in read_frames(probe(joined), [1.05, 6.05], (64, 48))] == [1, 2]
    else:
        with pytest.raises(InputError, match=r"joined\.ts .* start again.*ffmpeg"):
            load_timeline(probe(joined))


def test_times_outside_the_video_give_its_ends(tmp_path):
    media = probe(write_clock_video(tmp_path / "a.mp4"))
    assert [read_clock(picture) for picture in read_frames(media, [-5, 99], (32, 32))] == [0, 3.9]
    assert read_frames(media, [], (32, 16)).shape == (0, 16, 32, 3)


def test_both_readers_agree(tmp_path):
    media = probe(write_clock_video(tmp_path / "a.mp4"))
    arguments = (media, load_timeline(media), np.array([0, 9, 10, 27, 39]), (WIDTH, HEIGHT))
    assert np.abs(read_with_decord(*arguments).astype(int) - read_with_pyav(*arguments)).mean() < 2


def test_decord_leaves_the_cuda_libraries_alone(tmp_path):
    read_frames(probe(write_clock_video(tmp_path / "a.mp4")), [1], (32, 32))
    worker = psutil.Process(run_isolated(os.getpid))
    assert run_isolated(eval, "'decord' in __import__('sys').modules", {})
    assert worker.memory_info().rss < 400e6


def test_one_frame_is_a_video(tmp_path):
    media = probe(write_clock_video(tmp_path / "a.mp4", numbers=[0]))
    assert media.duration == pytest.approx(0.1)
    assert read_clock(read_frames(media, [0.05], (64, 48))[0]) == 0


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_cut_off_video_reads_as_far_as_it_goes_and_says_so(tmp_path, name, options):
    path = write_clock_video(tmp_path / name, seconds=20, **options)
    with av.open(str(path)) as container:
        middle = next(packet.pos for packet in container.demux() if packet.pts * packet.time_base >= 12)
    path.write_bytes(path.read_bytes()[: middle + 9])
    media = probe(path)
    assert media.cut_off
    assert media.duration == pytest.approx(12, abs=0.2)
    assert read_clock(read_frames(media, [11.55], (64, 48))[0]) == 11.5


def test_cover_art_is_no_picture(tmp_path):
    with av.open(str(tmp_path / "song.flac"), "w") as output:
        sound, cover = output.add_stream("flac", 8000, layout="mono"), output.add_stream("png")
        cover.codec_context.width, cover.codec_context.height, cover.codec_context.pix_fmt = 16, 16, "rgb24"
        cover.disposition = av.stream.Disposition.attached_pic
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 16_000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        output.mux(cover.encode(av.VideoFrame(16, 16, "rgb24")) + cover.encode(None))
        output.mux(sound.encode(silence) + sound.encode(None))
    media = probe(tmp_path / "song.flac")
    assert (media.has_video, media.has_audio, media.duration) == (False, True, 2)
    with pytest.raises(InputError, match="no picture"):
        read_frames(media, [0], (8, 8))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no file"),
        (b"", "empty"),
        (b"Dear diary,\n" * 500, "not a video"),
        (b"ffconcat version 1.0\nfile real.mp4\n", "not a video"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nreal.mp4\n#EXT-X-ENDLIST\n", "not a video"),
        ("headless", "cut off"),
    ],
    ids=["missing", "empty", "text", "list of files", "playlist", "no index"],
)
def test_what_is_no_video_is_refused_by_name_and_cause(tmp_path, content, cause):
    real = write_clock_video(tmp_path / "real.mp4").read_bytes()
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(real[: len(real) // 2] if content == "headless" else content)
    with pytest.raises(InputError, match=cause) as refusal:
        probe(tmp_path / "bad.mp4")
    assert "bad.mp4" in str(refusal.value)


@pytest.mark.parametrize(("transfer", "white"), [(PQ, 0.58), (HLG, 0.75)])
def test_hdr_reference_white_is_nearly_white_and_brighter_stays_brighter(transfer, white):
    """ITU-R BT.2408 puts reference white at these signal levels."""
    ramp = to_standard_range(np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3), transfer)[0, :, 1]
    assert ramp[0] == 0
    assert 230 <= ramp[round(255 * white)] < 255
    assert (np.diff(ramp.astype(int)) >= 0).all()
