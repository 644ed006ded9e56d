"""The tiny pictures by which frames are compared."""

from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

THUMBNAIL_SIZE = (64, 36)
POINTS_PER_PIXEL = 4
"""Along each side of a thumbnail's pixel. Averaging so few costs little, and is enough against noise."""
PLANAR = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (420, 422, 444)}


def thumbnail_of(frame: av.VideoFrame, scaler: VideoReformatter) -> np.ndarray:
    """(36, 64, 3) YUV uint8, read straight off the planes, which costs far less than scaling the frame."""
    columns, rows = (POINTS_PER_PIXEL * side for side in THUMBNAIL_SIZE)
    if frame.format.name not in PLANAR:
        frame = scaler.reformat(frame, columns, rows, "yuv444p", interpolation="POINT", threads=1)
    channels = []
    for plane in frame.planes:
        values = np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        points = cv2.resize(values, (columns, rows), interpolation=cv2.INTER_NEAREST)
        channels.append(cv2.resize(points, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA))
    return cv2.merge(channels)
