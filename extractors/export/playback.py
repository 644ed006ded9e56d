"""A version of a file that browsers play, on the same clock as every time that Scrubless reports.

The least that will do: the file itself, or else its streams in a new container, or else re-encoded.
"""

import threading
from concurrent.futures import CancelledError
from dataclasses import replace
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer

from extractors.cache import digest, fingerprint
from extractors.errors import InputError
from extractors.export.playback_copy import Plan, write_copy
from extractors.files import replacing
from extractors.media.probe import Media, damaged, open_container, packets
from extractors.media.timeline import lacks_show_times
from extractors.progress import Progress, silent
from extractors.runtime.worker import WorkerError, run_isolated, stream_isolated

FORMAT = 1
TASK = "Preparing the player"
LATE_START_SECONDS = 0.03
"""Browsers keep a late start's timestamps. Under a frame, as codec delays are, it does not matter."""

EIGHT_BIT = ("yuv420p", "yuvj420p")
PIXEL_FORMATS = {
    "h264": EIGHT_BIT,
    "vp8": EIGHT_BIT,
    "vp9": (*EIGHT_BIT, "yuv420p10le"),
    "av1": (*EIGHT_BIT, "yuv420p10le"),
}
CODECS = {
    "mp4": {"h264", "vp9", "av1", "aac", "mp3", "opus", "flac"},
    "webm": {"vp8", "vp9", "av1", "opus", "vorbis"},
    "mp3": {"mp3"},
    "flac": {"flac"},
    "ogg": {"opus", "vorbis", "flac"},
    "wav": {"pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le"},
}
"""What current browsers play, by container."""


def playable(
    media: Media,
    folder: Path,
    progress: Progress = silent,
    cancelled: threading.Event | None = None,
    *,
    transcode: bool = False,
    webm: bool = False,
) -> Path:
    """The file itself where browsers play it; otherwise a copy in `folder`, made once.

    `transcode` re-encodes whatever the file holds, for a browser that refused the first answer.
    `webm` is for one that lacks H.264 and AAC, as some web views do.
    Raises `concurrent.futures.CancelledError` when cancelled.
    """
    try:
        plan = Plan("webm" if webm else "mp4") if transcode else run_isolated(plan_copy, media, webm)
        if plan is None:
            return media.path
        name = digest([FORMAT, fingerprint(media.path), media.video_stream, media.audio_stream, transcode])
        copy = Path(folder) / f"{name}.{plan.container}"
        if not copy.is_file():
            try:
                _write(media, plan, copy, progress, cancelled)
            except ValueError:  # The muxer refuses timestamps that go back or are missing.
                _write(media, replace(plan, copy_video=False, copy_audio=False), copy, progress, cancelled)
        return copy
    except OSError as error:
        raise InputError(
            f"Cannot write a playable copy of {media.path.name} in {folder}: {error.strerror}."
        ) from None
    except (av.FFmpegError, ValueError, WorkerError):
        raise damaged(media.path) from None


def _write(
    media: Media, plan: Plan, copy: Path, progress: Progress, cancelled: threading.Event | None
) -> None:
    timeout = 120 + media.path.stat().st_size / 5e6  # The last step moves the index to the front.
    with replacing(copy) as partial:
        for seconds in stream_isolated(
            write_copy, media, plan, partial, timeout=timeout, cancelled=cancelled
        ):
            progress(TASK, min(seconds / media.duration, 0.99))
        if cancelled and cancelled.is_set():
            raise CancelledError
    progress(TASK, 1.0)


def plan_copy(media: Media, webm: bool = False) -> Plan | None:
    """None if the file needs no copy. Call it in a worker."""
    with open_container(media.path) as container:
        picture_plays = _picture_plays(media, container)
        codecs = {media.video_codec, media.audio_codec} - {None}
        supported = CODECS.get(_kind(media), set()) - ({"h264", "aac"} if webm else set())
        if picture_plays and codecs <= supported and _seeks_truly(media, container):
            return None
    fits_webm = picture_plays and not media.rotation
    target = "webm" if webm or (fits_webm and media.video_codec in ("vp8", "vp9")) else "mp4"
    return Plan(
        container=target,
        copy_video=(fits_webm if target == "webm" else picture_plays) and media.video_codec in CODECS[target],
        copy_audio=media.audio_codec in CODECS[target],
    )


def _kind(media: Media) -> str:
    if "webm" in media.container:  # FFmpeg has one name for all Matroska, of which Safari plays only WebM.
        with media.path.open("rb") as file:
            return "webm" if b"webm" in file.read(64) and not media.rotation else "mkv"
    return "mp4" if "mp4" in media.container else media.container


def _picture_plays(media: Media, container: InputContainer) -> bool:
    if media.video_stream is None:
        return True
    codec = container.streams[media.video_stream].codec_context
    assert isinstance(codec, av.VideoCodecContext)
    untimed = lacks_show_times(media) and codec.has_b_frames
    return codec.pix_fmt in PIXEL_FORMATS.get(media.video_codec or "", ()) and not untimed


def _seeks_truly(media: Media, container: InputContainer) -> bool:
    """Whether a browser would show the tracks that were searched, at the times that were found."""
    played = [(media.video_stream, container.streams.video), (media.audio_stream, container.streams.audio)]
    if any(index is not None and index != streams[0].index for index, streams in played):
        return False
    if media.container == "mp3":  # Where the bit rate varies, browsers only guess at a time's place.
        sizes = [packet.size for packet in islice(packets(container, container.streams.audio[0]), 2000)]
        if max(sizes) - min(sizes) > 1:
            return False
    is_complete = container.duration is not None and not media.cut_off
    return is_complete and abs(media.origin) <= LATE_START_SECONDS
