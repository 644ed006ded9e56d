"""Each kind of work that leaves something on disk, to be run in a process that meets a mishap.

A job returns what a later reader finds. Only the networks are stand-ins: it is the storing that is tested.
"""

import os
import resource
import signal
import sys
import threading
from itertools import count

import numpy as np

from app.inspector.case.corrections import Corrections
from extractors.encoders.siglip.encoder import ACROSS, WIDTH, Siglip
from extractors.export.excerpt import Excerpt
from extractors.export.saving import save
from extractors.media.probe import probe
from extractors.pictures.index import PictureIndex
from extractors.progress import silent
from extractors.runtime.prepared import prepare_once
from extractors.text.speech import whisper as speech
from grounding.evaluation.labels import Label
from tests.clock_videos import shown
from tests.robustness.workers import convert, listen


class Pixels(Siglip):
    def _load_towers(self):
        return self

    def run(self, tower, rows):
        values = rows.reshape(len(rows), -1)[:, :: rows[0].size // WIDTH][:, :WIDTH].astype(np.float32) + 1
        return values[:, None].repeat(ACROSS**2, 1) if tower == "tokens" else values


def features(video, folder):
    index = PictureIndex(probe(video), Pixels(), whole=False)
    rough = index.look().embeddings
    return rough.tobytes(), index.look_closely(np.arange(len(rough))).tobytes()


def transcript(video, folder):
    speech.listen = listen
    return speech.Whisper("cpu").transcribe(probe(video))


def model(video, folder):
    prepare_once(folder / "model", convert, video, "Preparing", silent)
    return {path.name: path.read_bytes() for path in (folder / "model").iterdir()}


def clip(video, folder):
    if not (path := folder / "clip.mp4").exists():
        save(probe(video), [Excerpt(1, 9)], path, overwrite=True)
    return shown(path).tolist()


def labels(video, folder, first=0):
    corrections = Corrections(folder / "labels.jsonl")
    for number in range(first, first + 12):
        if str(number) not in corrections.read():
            corrections.put(str(number), Label(number, "a cat " * 20, "trip", None, ((number, 30.0),)))
    return corrections.read()


JOBS = [features, transcript, model, clip, labels]


def attempt(job, video, folder, results, *, kill_at=None, room=None):
    """`kill_at` is a count of steps in the folder, and seconds after that. `room` limits each file's size."""
    os.environ["SCRUBLESS_CACHE"] = str(folder)
    steps = count(1)

    def watch(event, arguments):
        if arguments and str(arguments[0]).startswith(str(folder)) and next(steps) == (kill_at or [0])[0]:
            killer = threading.Timer(kill_at[1], os.kill, [os.getpid(), signal.SIGKILL])
            killer.start() if kill_at[1] else killer.run()

    sys.addaudithook(watch)
    if room is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    try:
        outcome = job(video, folder)
    except Exception as error:
        outcome = error
    results.send((outcome, next(steps) - 1))
