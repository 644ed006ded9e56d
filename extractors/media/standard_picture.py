"""Frames as every player understands them: upright, progressive, square-pixelled and in BT.709."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from typing import Any

import av
import av.filter
import numpy as np

from extractors.files import scratch_folder
from extractors.media.colour import HLG, PQ, to_standard_range
from extractors.media.probe import Media
from extractors.media.seeking import TICK

TURNS = {
    90: [("transpose", "cclock")],
    180: [("hflip", ""), ("vflip", "")],
    270: [("transpose", "clock")],
}
UNSPECIFIED = 2
"""A colour matrix's number in ITU-T H.273."""


def fitted_size(media: Media, longest_side: int) -> tuple[int, int]:
    """Even, as 4:2:0 needs."""
    shrink = min(1, longest_side / max(media.width, media.height))
    width, height = (max(2, round(side * shrink / 2) * 2) for side in (media.width, media.height))
    return width, height


def standard_frames(
    frames: Iterable[av.VideoFrame], size: tuple[int, int], rotation: int
) -> Iterator[av.VideoFrame]:
    """Takes frames timed in ticks, whose size and format may change midway."""
    for _, alike in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
        first = next(alike)
        for frame in filtered(_filters(first, size, rotation), chain([first], alike)):
            frame.pts, frame.time_base = round(frame.pts * frame.time_base / TICK), TICK
            frame.pict_type = av.video.frame.PictureType.NONE  # The encoder places its own keyframes.
            yield frame


def filtered(graph: Any, frames: Iterable[av.VideoFrame], into: Any = None) -> Iterator[Any]:
    """`into` is the source to feed, where the graph has several."""
    for frame in chain(frames, [None]):
        (into or graph).push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield graph.pull()


def source_like(graph: Any, frame: av.VideoFrame) -> Any:
    return graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=TICK)


def _filters(first: av.VideoFrame, size: tuple[int, int], rotation: int) -> Any:
    graph = av.filter.Graph()
    steps = [source_like(graph, first)]
    scale = "{}:{}:flags=bicubic".format(*(size[::-1] if rotation % 180 else size))
    if first.interlaced_frame:
        steps.append(graph.add("yadif"))
    if first.color_trc in (PQ, HLG):
        steps += [graph.add("scale", scale), graph.add("format", "gbrp10le")]
        steps.append(_tone_mapper(graph, first.color_trc))
    elif first.colorspace == UNSPECIFIED and first.height >= 720:  # Players take it so; FFmpeg does not.
        scale += ":in_color_matrix=bt709"
    steps.append(graph.add("scale", f"{scale}:out_color_matrix=bt709:out_range=tv"))
    steps.append(graph.add("format", "yuv420p"))
    steps += [graph.add(*turn) for turn in TURNS.get(rotation, [])]
    steps += [graph.add("setsar", "1"), graph.add("sidedata", "delete")]
    steps.append(graph.add("setparams", "color_primaries=bt709:color_trc=bt709"))
    graph.link_nodes(*steps, graph.add("buffersink")).configure()
    return graph


def _tone_mapper(graph: Any, transfer: int) -> Any:
    """The mapping that the model's frames go through, as a table that FFmpeg applies quickly."""
    levels = np.arange(0, 256, 5, dtype=np.uint8)
    blue, green, red = np.meshgrid(levels, levels, levels, indexing="ij")
    table = to_standard_range(np.stack([red, green, blue], axis=-1), transfer).reshape(-1, 3) / 255
    with scratch_folder() as folder:
        path = folder / "table.cube"
        np.savetxt(path, table, "%.4f", header=f"LUT_3D_SIZE {len(levels)}", comments="")
        return graph.add("lut3d", file=str(path))
