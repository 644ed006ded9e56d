"""Stand-ins for the networks' work in worker processes."""

from extractors.text.cue import Cue
from extractors.text.speech.windows import Chunk


def listen(media, after, model):
    for second in range(after.end, 8):
        yield Chunk(second + 1, cues=[Cue(second, second + 1, f"Line {second}")])
    yield Chunk(8, last=True)


def convert(weights, folder):
    folder.mkdir()
    for part in range(4):
        (folder / f"{part}.bin").write_bytes(weights.read_bytes())
        yield part / 4
