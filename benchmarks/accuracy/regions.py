"""Is "Where in the frame" true? Lays four scikit-image photographs in random quadrants, and asks for each.

python -m benchmarks.accuracy.regions [--frames N]
"""

import argparse
from collections.abc import Sequence

import numpy as np
from PIL import Image
from skimage import data

from extractors.encoders.default import picture_encoder
from extractors.encoders.picture import PictureEncoder
from grounding.query import Query
from grounding.search.regions import embed_regions, heat_in
from grounding.search.seen.query import EncodedQuery
from grounding.vocabulary import Vocabulary

SENTENCES = {
    "astronaut": "an astronaut",
    "brick": "a brick wall",
    "camera": "a photographer with a tripod",
    "chelsea": "a cat",
    "clock": "a clock",
    "coffee": "a cup of coffee",
    "coins": "old coins",
    "grass": "grass",
    "horse": "a horse",
    "hubble_deep_field": "galaxies",
    "page": "a page of printed text",
    "rocket": "a rocket on the launch pad",
}
COLD = 0.5


def photograph(name: str) -> Image.Image:
    return Image.fromarray(getattr(data, name)()).convert("RGB")


def mosaic(names: Sequence[str], side: int) -> np.ndarray:
    """In reading order."""
    tiles = [np.asarray(photograph(name).resize((side // 2, side // 2))) for name in names]
    return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])


def quadrant_of_peak(heat: np.ndarray) -> int:
    row, column = np.divmod(heat.argmax(), len(heat))
    return int(2 * (row >= len(heat) / 2) + (column >= len(heat) / 2))


def measure(encoder: PictureEncoder, frames: int, *, by_picture: bool = False) -> dict[str, float]:
    """Shares of the queries, from 0 to 1."""
    queries = {
        name: Query.parse(photograph(name) if by_picture else sentence)
        for name, sentence in SENTENCES.items()
    }
    wanted = {name: EncodedQuery.of(query, encoder, Vocabulary([])) for name, query in queries.items()}
    random = np.random.default_rng(0)
    placed, hot, cold = [], [], []
    for _ in range(frames):
        shown = random.choice(list(SENTENCES), 4, replace=False).tolist()
        regions = embed_regions(encoder, mosaic(shown, encoder.side))
        for name in SENTENCES:
            heat = heat_in(regions, wanted[name])
            if name in shown:
                placed.append(quadrant_of_peak(heat) == shown.index(name))
                hot.append(heat.max() >= COLD)
            else:
                cold.append(heat.max() < COLD)
    shares = {"peak in the right quadrant": placed, "hot when present": hot, "cold when absent": cold}
    return {name: float(np.mean(outcomes)) for name, outcomes in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100)
    frames, encoder = parser.parse_args().frames, picture_encoder()
    for kind, by_picture in (("sentence", False), ("picture", True)):
        shares = measure(encoder, frames, by_picture=by_picture)
        print(f"By {kind}:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))


if __name__ == "__main__":
    main()
