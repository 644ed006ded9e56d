// Moves the video's playhead: plays, seeks, and stops at the end of a span.
import { setSource } from "./frames.js";
import { clamp, INTO_FRAME } from "./time.js";

// Pausing this far before a span's end keeps the next scene's first frame off the screen.
const LAST_FRAME = 0.06;
// The playhead is redrawn when it has moved a pixel, and often enough for captions.
const TICK_SECONDS = [1 / 60, 0.1];

export class Transport {
  #video;
  #on;
  #stopAt = null;
  #nextTick = 0;

  /** `on` has `moved()`; `perPixel()`, which gives the timeline's scale in seconds; and `goOn()`, which
   * at the end of a span may play another, and says whether it has. */
  constructor(video, on) {
    [this.#video, this.#on] = [video, on];
    // Timers are slowed in a hidden tab, and time updates come only a few times a second.
    for (const name of ["loadedmetadata", "play", "timeupdate", "seeking"])
      video.addEventListener(name, () => this.#tick());
  }

  clear() {
    this.#stopAt = null;
    setSource(this.#video, null);
  }

  /** Keeps the place. A span that the last source could not play starts now; one that was paused stays so. */
  swap(src) {
    const { currentTime, paused, error, played } = this.#video;
    const playing = !paused || (this.#stopAt !== null && (error || !played.length));
    setSource(this.#video, src);
    this.#video.currentTime = currentTime;
    if (playing) this.play();
  }

  play() {
    // Refused when the browser cannot play the file or wants a click first; the play button stays up.
    this.#video.play().catch(() => {});
  }

  playOrPause() {
    if (this.#video.paused) this.play();
    else this.#video.pause();
  }

  playSpan({ start, end }, paused) {
    this.seek(start);
    this.#stopAt = end - LAST_FRAME;
    if (paused) this.#video.pause();
    else this.play();
  }

  stopAt(seconds) {
    if (this.#stopAt !== null) this.#stopAt = seconds - LAST_FRAME;
  }

  seek(seconds) {
    this.#stopAt = null;
    this.#video.currentTime = seconds;
    this.#on.moved();
  }

  #tick() {
    const video = this.#video;
    if (this.#stopAt !== null && (video.currentTime >= this.#stopAt || video.ended) && !this.#on.goOn()) {
      video.pause();
      video.currentTime = this.#stopAt + LAST_FRAME - INTO_FRAME;
      this.#stopAt = null;
    }
    this.#on.moved();
    clearTimeout(this.#nextTick);
    const wait = Math.min(clamp(this.#on.perPixel(), ...TICK_SECONDS), (this.#stopAt ?? Infinity) - video.currentTime);
    if (!video.paused) this.#nextTick = setTimeout(() => this.#tick(), (1000 * wait) / video.playbackRate);
  }
}
