"""Videos that carry their own clock: each frame shows its number as bars, and a beep marks a known time."""

from contextlib import ExitStack
from fractions import Fraction

import av
import numpy as np

from extractors.media.audio import sound_blocks
from extractors.media.colour import HLG, PQ
from extractors.text.cue import Cue
from extractors.text.subtitles.files import to_srt

FPS = 10
BITS = 8
WIDTH, HEIGHT = 128, 96
BEEP_SECONDS = 2.0
RATE = 48_000


def clock_picture(number):
    """Bars in the upper half and grey in the lower, so that a turned picture reads wrong."""
    picture = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
    bits = (number >> np.arange(BITS)) & 1
    picture[: HEIGHT // 2] = 255 * np.repeat(bits, WIDTH // BITS)[:, None]
    return picture


def read_clock(picture):
    """The seconds that a picture of any size shows."""
    height, width = picture.shape[:2]
    bars = picture[height // 4, (2 * np.arange(BITS) + 1) * width // (2 * BITS), 1] > 128
    return int(bars @ 2 ** np.arange(BITS)) / FPS


def write_clock_video(
    path,
    video="libx264",
    audio=None,
    *,
    seconds=4,
    start=0.0,
    sound_from=0.0,
    sound_gap=(0, 0),
    numbers=None,
    pixels="yuv420p",
    rotation=0,
    hdr=None,
    pixel_aspect=1,
    beep_seconds=BEEP_SECONDS,
    video_options=None,
    **muxer_options,
):
    """`start` is added to every timestamp. `numbers` are the frames to keep, for a variable rate."""
    with av.open(str(path), "w", container_options=muxer_options) as output:
        written = []
        if video:
            pictures = output.add_stream(video, FPS, options=video_options or {})
            pictures.codec_context.width, pictures.codec_context.height = (
                (HEIGHT, WIDTH) if rotation % 180 else (WIDTH, HEIGHT)
            )
            pictures.codec_context.pix_fmt, pictures.codec_context.gop_size = pixels, FPS
            pictures.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
            if hdr:
                pictures.codec_context.color_trc = hdr
            if rotation:
                pictures.set_display_rotation(rotation)
        if audio:
            sound = output.add_stream(audio, RATE, layout="mono")
        for number in numbers or range(seconds * FPS) if video else ():
            stored = np.rot90(clock_picture(number), -rotation // 90)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), "rgb24")
            frame.pts, frame.time_base = number + round(start * FPS), Fraction(1, FPS)
            written += pictures.encode(frame)
        written += pictures.encode(None) if video else []
        if audio:
            times = np.arange(round(sound_from * RATE), seconds * RATE) / RATE
            beep = 0.5 * np.sin(2 * np.pi * 880 * times) * (abs(times - beep_seconds - 0.1) < 0.1)
            frame = av.AudioFrame.from_ndarray(beep[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.time_base = RATE, Fraction(1, RATE)
            frame.pts = round((start + sound_from) * RATE)
            for packet in sound.encode(frame) + sound.encode(None):
                if not sound_gap[0] < packet.pts * packet.time_base < sound_gap[1]:
                    written.append(packet)
        output.mux(sorted(written, key=lambda packet: packet.dts * packet.time_base))
    return path


def write_bilingual(path):
    """Its first sound and subtitle tracks are English. The second are French, and beep a second later."""
    with av.open(str(path), "w") as output, ExitStack() as sources:
        written = []
        for language, text, beep in [("eng", "Hello", BEEP_SECONDS), ("fra", "Bonjour", BEEP_SECONDS + 1)]:
            video = write_clock_video(path.with_name(f"{language}.mp4"), audio="aac", beep_seconds=beep)
            (lines := path.with_name(f"{language}.srt")).write_text(to_srt([Cue(beep, beep + 0.5, text)]))
            for source in (sources.enter_context(av.open(str(file))) for file in (video, lines)):
                wanted = [stream for stream in source.streams if language == "eng" or stream.type != "video"]
                copies = {stream.index: output.add_stream_from_template(stream) for stream in wanted}
                for copy in copies.values():
                    copy.metadata["language"] = language
                for packet in filter(lambda packet: packet.size, source.demux(wanted)):
                    packet.stream = copies[packet.stream.index]
                    written.append(packet)
        output.mux(sorted(written, key=lambda packet: packet.dts * packet.time_base))
    return path


def beeps(media):
    """When each begins."""
    loud = np.flatnonzero(abs(np.hstack(list(sound_blocks(media, 8000)))[0]) > 0.15) / 8000
    return loud[np.diff(loud, prepend=-1) > 0.1].tolist()


def shown(path):
    """Each frame's time in the file, and the time on its face."""
    with av.open(f"file:{path}") as container:
        frames = container.decode(video=0)
        return np.array([(frame.time, read_clock(frame.to_ndarray(format="rgb24"))) for frame in frames]).T


def write_sound(path, samples, rate=16_000):
    with av.open(str(path), "w") as output:
        stream = output.add_stream("pcm_f32le", rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.asarray(samples, np.float32)[None], "flt", "mono")
        frame.sample_rate = rate
        output.mux(stream.encode(frame) + stream.encode(None))
    return path


X265 = {"x265-params": "log-level=none:pools=none"}
IN_ORDER = {"bf": "0"}
VPX = {"deadline": "realtime"}
FORMS = {
    # file name: (what a browser needs, how to write it)
    "plain.mp4": ("nothing", {"audio": "aac"}),
    "plain.mov": ("nothing", {"audio": "aac"}),
    "plain.webm": ("nothing", {"video": "libvpx-vp9", "audio": "libopus", "video_options": VPX}),
    "variable rate.mp4": (
        "nothing",
        {"numbers": [*range(8), 15, 16, 22, *range(30, 40)], "video_options": IN_ORDER},
    ),
    "edit list.mp4": ("nothing", {"audio": "aac", "start": -0.5}),
    "rotated.mp4": ("nothing", {"rotation": 90}),
    "anamorphic.mp4": ("nothing", {"pixel_aspect": 2}),
    "late sound.mp4": ("nothing", {"audio": "aac", "sound_from": 1.0}),
    "late picture.mp4": ("nothing", {"audio": "aac", "numbers": range(10, 40)}),
    "late start.mp4": ("remux", {"audio": "aac", "start": 8.3}),
    "late start.ts": ("remux", {"audio": "aac", "start": 100.0}),
    "-it's «動画».mkv": ("remux", {"audio": "ac3", "sound_from": 1.0}),
    "rotated.mkv": ("remux", {"rotation": 270}),
    "camera.mov": ("remux", {"audio": "pcm_s16le"}),
    "old.flv": ("remux", {"audio": "aac"}),
    "baseline.avi": ("remux", {"video_options": IN_ORDER}),
    "recording.webm": ("remux", {"video": "libvpx", "audio": "libopus", "video_options": VPX, "live": "1"}),
    "reordered.avi": ("transcode", {"audio": "pcm_s16le"}),
    "divx.avi": ("transcode", {"video": "mpeg4", "video_options": {"bf": "2"}}),
    "broadcast.ts": ("transcode", {"video": "mpeg2video", "audio": "mp2", "start": 1.4}),
    "dvd.mpg": ("transcode", {"video": "mpeg2video", "audio": "mp2", "video_options": {"bf": "2"}}),
    "444.mp4": ("transcode", {"pixels": "yuv444p", "rotation": 180}),
    "phone.mov": (
        "transcode",
        {"video": "libx265", "audio": "aac", "rotation": 270, "start": -0.5, "video_options": X265},
    ),
    "hdr10.mp4": (
        "transcode",
        {"video": "libx265", "pixels": "yuv420p10le", "hdr": PQ, "video_options": X265},
    ),
    "hlg.mkv": ("transcode", {"pixels": "yuv420p10le", "hdr": HLG, "audio": "aac"}),
    "loop.gif": ("transcode", {"video": "gif", "pixels": "rgb8"}),
}


def write_form(folder, name):
    """Returns the file, and the seconds of its own clock that an edit list hides."""
    options = FORMS[name][1]
    return write_clock_video(folder / name, **options), max(0, -options.get("start", 0))
