"""The frame that Chromium shows at a time is the frame that the model saw at that time."""

import base64

import numpy as np
import pytest

from extractors.export.excerpt import Excerpt
from extractors.export.playback import playable
from extractors.export.saving import save
from extractors.media.frames import read_frames
from extractors.media.probe import probe
from tests.clock_videos import FORMS, read_clock, write_form

SIZE = (32, 24)
WATCH = """async ([bytes, times, [width, height]]) => {
    const video = document.body.appendChild(document.createElement("video"));
    const next = event => new Promise((resolve, reject) => {
        video.addEventListener(event, resolve, {once: true});
        video.onerror = () => reject(new Error(video.error.message));
    });
    video.src = URL.createObjectURL(new Blob([Uint8Array.from(atob(bytes), byte => byte.charCodeAt(0))]));
    const painted = () => new Promise(resolve => {
        video.requestVideoFrameCallback(resolve);
        setTimeout(resolve, 2000);  // Nothing is painted if the frame is the one already shown.
    });
    await Promise.all([next("loadeddata"), painted()]);
    const seen = {duration: video.duration, shape: video.videoWidth / video.videoHeight, pictures: []};
    const canvas = new OffscreenCanvas(width, height).getContext("2d");
    for (const seconds of times) {
        video.currentTime = seconds;
        await Promise.all([next("seeked"), painted()]);
        canvas.drawImage(video, 0, 0, width, height);
        seen.pictures.push([...canvas.getImageData(0, 0, width, height).data]);
    }
    return seen;
}"""


def watch(tab, path, times, size=SIZE):
    seen = tab.evaluate(WATCH, [base64.b64encode(path.read_bytes()).decode(), times, size])
    return seen | {"pictures": np.reshape(seen["pictures"], (-1, *size[::-1], 4))[..., :3]}


@pytest.mark.parametrize("name", FORMS)
def test_the_browser_and_the_model_see_the_same_frame(new_tab, tmp_path, name):
    path, hidden = write_form(tmp_path, name)
    media, times = probe(path), [3.26, 1.26, 2.06, 0.36]
    seen = watch(new_tab(), playable(media, tmp_path), times)

    shown = [read_clock(picture) for picture in seen["pictures"]]
    assert shown == [read_clock(picture) for picture in read_frames(media, times, SIZE)]
    assert shown[0] == pytest.approx(3.2 + hidden, abs=0.11)
    assert seen["duration"] == pytest.approx(media.duration, abs=0.11)
    assert seen["shape"] == pytest.approx(media.width / media.height)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".webm"])
def test_a_clip_of_what_the_browser_cannot_play_plays(new_tab, tmp_path, suffix):
    path, hidden = write_form(tmp_path, "phone.mov")
    seen = watch(new_tab(), save(probe(path), [Excerpt(1.2, 2.7)], tmp_path / f"clip{suffix}"), [1.46, 0.05])
    assert [read_clock(picture) - hidden for picture in seen["pictures"]] == pytest.approx([2.6, 1.2])
    assert (seen["duration"], seen["shape"]) == pytest.approx((1.5, 4 / 3), abs=0.03)
