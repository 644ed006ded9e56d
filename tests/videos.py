"""Videos made of photographs, in which the true moments are known."""

import av
import numpy as np
from PIL import Image
from skimage import data

FPS = 5
SIZE = (256, 192)
QUERIES = {
    "chelsea": "a cat",
    "coffee": "a cup of coffee",
    "rocket": "a rocket on the launch pad",
    "astronaut": "an astronaut in an orange suit",
    "coins": "rows of old coins",
    "camera": "a photographer with a tripod",
    "brick": "a brick wall",
    "grass": "grass",
}


def photo(name, size=SIZE):
    return np.asarray(Image.fromarray(getattr(data, name)()).convert("RGB").resize(size))


def write_video(path, scenes, fps=FPS):
    """`scenes` are (photo's name or picture, seconds), shown one after another."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", fps, options={"preset": "ultrafast", "g": str(10 * fps)})
        stream.codec_context.width, stream.codec_context.height = SIZE
        shown = 0
        for scene, seconds in scenes:
            picture = photo(scene) if isinstance(scene, str) else scene
            frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p")
            for frame.pts in range(shown, shown := shown + round(seconds * fps)):
                output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path
