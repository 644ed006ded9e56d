"""What a media file holds, and the clock that all its times are given on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from extractors.errors import InputError
from extractors.media.colour import HLG, PQ
from extractors.media.tracks import Track, TrackChoice, choose_track, list_tracks
from extractors.runtime.worker import WorkerError, run_isolated

CONTAINERS = (
    "aac,ac3,aiff,amr,apng,asf,avi,caf,dv,eac3,flac,flv,gif,ivf,matroska,mov,mp3,mpeg,mpegts,mpegvideo,mxf,"
    "ogg,rm,w64,wav,wtv,wv,yuv4mpegpipe"
)
"""FFmpeg's names. Playlists are left out, because they point at other files and at URLs."""
ROUNDING_SECONDS = 0.1
CUT_OFF_SECONDS = 1.0
LONGEST_CUE_SECONDS = 60
STRAY_SECONDS = 3600
"""A packet this long after both the declared end and the packet before it has a damaged time."""
LONGEST_SECONDS = 100 * 3600


@dataclass(frozen=True)
class Media:
    path: Path
    duration: float
    origin: float
    """The file's own timestamp, in seconds, at which the player's clock reads zero."""
    container: str
    video_stream: int | None = None
    """The index among all the file's streams. Cover art does not count."""
    audio_stream: int | None = None
    width: int = 0
    """As shown: upright, with square pixels."""
    height: int = 0
    rotation: int = 0
    """Degrees counter-clockwise that turn a stored frame upright."""
    frame_rate: float = 0.0
    hdr: bool = False
    video_codec: str | None = None
    audio_codec: str | None = None
    audio_tracks: tuple[Track, ...] = ()
    subtitle_tracks: tuple[Track, ...] = ()
    cut_off: bool = False
    """The file ends before its header says it should. `duration` is what is really there."""
    version: tuple[int, int] | None = None
    """The file's size and time of change when it was probed."""

    def check_unchanged(self) -> None:
        """What is read from a file that has been replaced must not pass for the old one's."""
        if not self.path.is_file() or self.version not in (None, _version(self.path)):
            raise InputError(
                f"{self.path.name} has been changed or removed since it was opened; open it again."
            )

    @property
    def has_video(self) -> bool:
        return self.video_stream is not None

    @property
    def has_audio(self) -> bool:
        return self.audio_stream is not None


def open_container(path: Path) -> InputContainer:
    """Opens one local file and nothing that it points at. Call it in a worker."""
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
    return av.open(f"file:{path}", container_options=options)


def packets(container: InputContainer, *streams: Stream) -> Iterator[av.Packet]:
    """The packets that hold data, for as far as the file can be read."""
    with suppress(av.FFmpegError, IndexError):  # PyAV's IndexError: a stream that appears midway.
        yield from (packet for packet in container.demux(*streams) if packet.size)


def probe(path: Path | str, audio_track: TrackChoice | None = None) -> Media:
    path = Path(path).expanduser().absolute()
    try:
        if path.is_dir():
            raise InputError(f"{path.name} is a folder; choose a video file.")
        if not path.is_file():
            raise InputError(f"There is no file {path}; check the name.")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path.name} is empty; copy or download it again.")
        return run_isolated(_probe, path, audio_track)
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror}.") from None
    except WorkerError:
        raise damaged(path) from None


def damaged(path: Path) -> InputError:
    return InputError(f"{path.name} is damaged or cut off, and cannot be decoded; try another copy.")


def _probe(path: Path, audio_track: TrackChoice | None) -> Media:
    try:
        with open_container(path) as container:
            return _describe(path, container, audio_track)
    except av.FFmpegError:
        raise InputError(
            f"{path.name} is not a video or sound file, or is cut off before its index; "
            "choose a complete file such as an MP4, MOV, MKV or WebM."
        ) from None


def _describe(path: Path, container: InputContainer, audio_track: TrackChoice | None) -> Media:
    version = _version(path)
    videos = [
        stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic
    ]
    video, audio = _played(videos), _played(list(container.streams.audio))
    if videos and not video:
        raise InputError(f"{path.name} uses a video codec that cannot be decoded; convert it to H.264.")
    usual, audio_tracks = audio, list_tracks(container.streams.audio)
    if audio_track is not None:
        audio = container.streams.audio[
            choose_track(audio_tracks, audio_track, "audio", path.name).number - 1
        ]
    # A video is as long, and so has the same features, whichever track is heard.
    streams: list[Stream] = [stream for stream in (video, usual if video else audio) if stream]
    if not streams:
        raise InputError(f"{path.name} holds neither video nor sound; choose another file.")

    origin = (container.start_time or 0) / av.time_base
    picture = _describe_picture(path, container, video) if video else {}
    declared = (container.duration or 0) / av.time_base
    # Headers lie, so the length is read off the last packets.
    end = _end(path, streams, seek_to=origin + declared) if video and declared else None
    end = end or _end(path, streams)
    if end is None or end <= origin:
        raise damaged(path)
    duration = declared if declared and abs(end - origin - declared) < ROUNDING_SECONDS else end - origin
    if duration > LONGEST_SECONDS:
        raise InputError(f"{path.name} lasts over {LONGEST_SECONDS // 3600} hours; cut it into parts.")
    return Media(
        path=path,
        version=version,
        duration=round(duration, 6),
        origin=origin,
        container=container.format.name,
        audio_stream=audio.index if audio else None,
        audio_codec=audio.codec_context.codec.canonical_name if audio else None,
        audio_tracks=audio_tracks,
        subtitle_tracks=list_tracks(container.streams.subtitles),
        cut_off=bool(video) and _is_cut_off(path, container, streams, origin, duration),
        **picture,
    )


def _is_cut_off(
    path: Path, container: InputContainer, streams: list[Stream], origin: float, duration: float
) -> bool:
    """`streams` are those that are played, the picture first."""
    # FFmpeg shortens a cut AVI's duration to suit the file's size, but leaves its count of frames.
    lengths = [(streams[0].frames, streams[0].time_base)] if container.format.name == "avi" else []
    lengths += [(stream.duration or 0, stream.time_base) for stream in streams]
    if promised := max(float(ticks * (tick or 0)) for ticks, tick in lengths):
        return duration + CUT_OFF_SECONDS < promised < LONGEST_SECONDS  # More stands for "not yet known".
    # Matroska states only the length of its longest track, which may be one that is not played.
    shortest_whole = (container.duration or 0) / av.time_base - CUT_OFF_SECONDS
    if origin + duration >= shortest_whole:
        return False
    last_part = origin + max(duration - LONGEST_CUE_SECONDS, 0)
    return (_end(path, list(container.streams), seek_to=last_part) or 0) < shortest_whole


def _version(path: Path) -> tuple[int, int]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns


def _played[AnyStream: Stream](streams: list[AnyStream]) -> AnyStream | None:
    """The track that a player starts with: the first marked as default, or else the first."""
    readable = [stream for stream in streams if stream.codec_context is not None]
    return min(readable, key=lambda stream: not stream.disposition & Disposition.default, default=None)


def _describe_picture(path: Path, container: InputContainer, video: av.VideoStream) -> dict:
    frame = _first_frame(container, video)
    if frame is None:
        raise damaged(path)
    rotation = round(frame.rotation / 90) % 4 * 90
    size = (max(1, round(frame.width * (video.sample_aspect_ratio or 1))), frame.height)
    width, height = size[::-1] if rotation % 180 else size
    return {
        "video_stream": video.index,
        "video_codec": video.codec_context.codec.canonical_name,
        "width": width,
        "height": height,
        "rotation": rotation,
        "hdr": frame.color_trc in (PQ, HLG),
        "frame_rate": float(video.average_rate or video.guessed_rate or 0),
    }


def _first_frame(container: InputContainer, video: av.VideoStream) -> av.VideoFrame | None:
    for packet in packets(container, video):
        with suppress(av.FFmpegError):
            if frames := video.decode(packet):
                return frames[0]
    return next(iter(video.decode(None)), None)


def _end(path: Path, streams: list[Stream], seek_to: float | None = None) -> float | None:
    """When the last packet stops playing, reading from the start or from the keyframe before `seek_to`."""
    with open_container(path) as container:
        chosen = [container.streams[stream.index] for stream in streams]
        if seek_to is not None:
            try:
                container.seek(int(seek_to * av.time_base))
            except (av.FFmpegError, OverflowError):
                return None
        ends = (
            float((stamp + (packet.duration or 1)) * packet.time_base)
            for packet in packets(container, *chosen)
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None
            and not packet.is_discard
        )
        last, promised = None, ((container.start_time or 0) + (container.duration or 0)) / av.time_base
        for end in sorted(ends):
            if end > max(promised, last or 0) + STRAY_SECONDS:
                break
            last = end
        return last
