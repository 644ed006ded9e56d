"""Makes calibration.jpg, the pictures whose activations set the int8 image tower's ranges.

They are crops of photographs that come with scikit-image.
Public domain: astronaut and hubble_deep_field (NASA), rocket (SpaceX), text (Wikipedia).
CC0: camera (Lav Varshney), coffee (Rachel Michetti), chelsea (Stefan van der Walt), brick and grass
(CC0Textures). No known copyright restrictions: coins (Brooklyn Museum).
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from skimage import data

SIDE = 224
PHOTOS = [
    *["astronaut", "coffee", "chelsea", "rocket", "camera"] * 5,
    *["coins", "text", "brick", "grass", "hubble_deep_field", "astronaut", "coffee"],
]


def like_a_video_frame(photo: Image.Image, random: np.random.Generator) -> Image.Image:
    """Frames are softer and darker than photographs, and some have black bars."""
    size = np.array(photo.size) * random.uniform(0.45, 1, 2)
    corner = (photo.size - size) * random.random(2)
    frame = photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box=(*corner, *(corner + size)))
    frame = frame.filter(ImageFilter.GaussianBlur(float(random.choice([0, 0, 0.6, 1.2]))))
    frame = ImageEnhance.Brightness(frame).enhance(random.uniform(0.5, 1.2))
    return ImageOps.pad(frame.resize((SIDE, 168)), (SIDE, SIDE)) if random.random() < 0.2 else frame


def main() -> None:
    random = np.random.default_rng(0)
    photos = [Image.fromarray(getattr(data, name)()).convert("RGB") for name in PHOTOS]
    strip = np.concatenate([like_a_video_frame(photo, random) for photo in photos])
    Image.fromarray(strip).save(
        Path(__file__).parents[1] / "extractors/encoders/int8/calibration.jpg", quality=88
    )


if __name__ == "__main__":
    main()
