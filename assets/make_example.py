"""Makes example.mp4, example.srt and example.jsonl. CREDITS.txt names the sources.

pip install scikit-image piper-tts && python -m assets.make_example
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import av
import cv2
import numpy as np
import pysubs2
import skimage
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

FOLDER = Path(__file__).parent
WIDTH, HEIGHT, FRAME_RATE, SAMPLE_RATE = 896, 504, 24, 22050
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
VOICE_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
LEAD_IN_SECONDS = 0.7

View = tuple[float, float, float]
"""Where the camera looks: x, y and zoom. At x = 0 it touches the picture's left edge, at 1 its right."""


@dataclass(frozen=True)
class Scene:
    picture: str
    seconds: int
    move: tuple[View, View]
    seen: list[str]
    """Queries that the picture answers."""
    line: str
    said: str | None = None
    """A query that only the line answers."""


SCENES = [
    Scene(
        "coffee",
        7,
        ((0.5, 0.3, 1.0), (0.5, 0.3, 1.12)),
        ["a cup of coffee", "a spoon on a red saucer"],
        "Launch day starts early. My alarm rang at half past four in the morning.",
        "what time she woke up",
    ),
    Scene(
        "chelsea",
        6,
        ((0.4, 0.5, 1.1), (0.5, 0.6, 1.0)),
        ["a cat looks at the camera", "green eyes and whiskers"],
        "Before leaving the house, I hid the spare key under the doormat.",
        "where the key is hidden",
    ),
    Scene(
        "camera",
        8,
        ((0.5, 0.32, 1.0), (0.4, 0.2, 1.08)),
        ["a photographer with a tripod", "a man in a dark coat"],
        "The north gate opens at six, and parking costs twelve dollars for the whole day.",
        "the price of parking",
    ),
    Scene(
        "astronaut",
        7,
        ((0.5, 0.05, 1.0), (0.4, 0.0, 1.06)),
        ["an astronaut in an orange suit", "a smiling woman"],
        "If a storm cancels the flight, every ticket will be refunded in full.",
        "getting your money back",
    ),
    Scene(
        "rocket",
        8,
        ((0.5, 0.95, 1.0), (0.5, 0.9, 1.14)),
        ["a rocket on the launch pad", "steel towers at dusk"],
        "By evening the rocket is ready on its pad, and the countdown can finally begin.",
    ),
    Scene(
        "coins",
        5,
        ((0.5, 0.1, 1.0), (0.5, 0.5, 1.0)),
        ["rows of old coins"],
        "The last bus back to town leaves at midnight.",
        "how to get home",
    ),
    Scene(
        "hubble_deep_field",
        7,
        ((0.5, 0.5, 1.1), (0.5, 0.5, 1.0)),
        ["galaxies in deep space", "a starry night sky"],
        "Far beyond the clouds, almost every speck of light is a whole galaxy.",
    ),
]
STARTS = [0, *accumulate(scene.seconds for scene in SCENES)]
DURATION = STARTS.pop()


def film(scene: Scene) -> Iterator[np.ndarray]:
    picture = getattr(skimage.data, scene.picture)()
    if picture.ndim == 2:
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
    height, width = picture.shape[:2]
    for x, y, zoom in np.linspace(*scene.move, scene.seconds * FRAME_RATE):
        scale = WIDTH / width * zoom
        view = np.array([[scale, 0, x * (WIDTH - width * scale)], [0, scale, y * (HEIGHT - height * scale)]])
        yield cv2.warpAffine(
            picture, view, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )


def narrate() -> tuple[np.ndarray, list[tuple[float, float]]]:
    """The sound track, and when each scene's line starts and ends in it."""
    files = [
        hf_hub_download("rhasspy/piper-voices", name, revision=VOICE_REVISION)
        for name in (VOICE, f"{VOICE}.json")
    ]
    voice = PiperVoice.load(*files)
    steady = SynthesisConfig(noise_scale=0.4, noise_w_scale=0.0, volume=0.8)  # the same timing on every run
    track, spans = np.zeros(DURATION * SAMPLE_RATE, np.float32), []
    for scene, start in zip(SCENES, STARTS, strict=True):
        speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(scene.line, steady)])
        first = round((start + LEAD_IN_SECONDS) * SAMPLE_RATE)
        track[first : first + len(speech)] = speech
        spans.append((round(first / SAMPLE_RATE, 2), round((first + len(speech)) / SAMPLE_RATE, 2)))
    return track, spans


def write_video(track: np.ndarray) -> None:
    with av.open(FOLDER / "example.mp4", "w", options={"movflags": "faststart"}) as file:
        video = file.add_stream("libx264", FRAME_RATE, {"crf": "29", "g": str(8 * FRAME_RATE)})
        video.codec_context.width, video.codec_context.height = WIDTH, HEIGHT
        audio = file.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=40_000)
        for scene in SCENES:
            for picture in film(scene):
                file.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        sound = av.AudioFrame.from_ndarray(track[None], "fltp", "mono")
        sound.sample_rate, sound.pts = SAMPLE_RATE, 0
        file.mux([*audio.encode(sound), *audio.encode(), *video.encode()])


def write_subtitles(spans: list[tuple[float, float]]) -> None:
    subtitles = pysubs2.SSAFile()
    for scene, (start, end) in zip(SCENES, spans, strict=True):
        subtitles.append(pysubs2.SSAEvent(round(start * 1000), round(end * 1000), scene.line))
    subtitles.save(str(FOLDER / "example.srt"))


def write_labels(spans: list[tuple[float, float]]) -> None:
    labels: list[tuple[str, str, tuple[float, float]]] = []
    for scene, start, span in zip(SCENES, STARTS, spans, strict=True):
        labels += [(query, "seen", (start, start + scene.seconds)) for query in scene.seen]
        if scene.said:
            labels.append((scene.said, "said", span))
    with (FOLDER / "example.jsonl").open("w", encoding="utf-8") as file:
        for qid, (query, kind, span) in enumerate(labels):
            row = {"qid": qid, "query": query, "vid": "example", "duration": DURATION}
            print(json.dumps(row | {"relevant_windows": [span], "type": kind}), file=file)


if __name__ == "__main__":
    sound_track, line_spans = narrate()
    write_video(sound_track)
    write_subtitles(line_spans)
    write_labels(line_spans)
