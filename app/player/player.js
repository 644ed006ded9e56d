// <scrubless-player>: a video under its heatmap. It takes data (see data.py), never markup.
//
// A span is {start, end} in seconds. Events, with their `detail`:
//   choose  the visitor picked a moment, or "play all" came to it
//   playall "play all" has begun or ended
//   finish  a span has played to its end
//   edit    the visitor took hold of an edge of the segment, or moved it: the span
//   segment the segment has changed, for whatever reason
//   steer   the visitor played, paused or sought
//   view    the timeline zoomed or panned: the span that it shows
//   fail    `locate` or `trim.nextFrame` threw: the error

import { loadTemplate, setText } from "../widgets/dom.js";
import { clock, percent } from "../widgets/text.js";
import { connectControls } from "./controls.js";
import { copyFrame, Frames } from "./frames.js";
import { bestMatch, matchesOf, neighbour, numbered } from "./moments.js";
import { clamp } from "./time.js";
import { Timeline } from "./timeline/timeline.js";
import { Transport } from "./transport.js";
import { Trim } from "./trim.js";
import { Where } from "./where.js";

const fill = await loadTemplate(
  import.meta.url,
  "player.html",
  "../widgets/base.css",
  "player.css",
  "timeline/timeline.css",
);

class Player extends HTMLElement {
  #parts = fill(this);
  #frames = new Frames();
  #where = new Where(this.#parts, (error) => this.#emit("fail", error));
  #timeline = new Timeline(this.#parts, {
    seek: (seconds) => this.#seek(seconds),
    hover: (seconds) => this.drawFrame(this.#parts.peekFrame, seconds),
    choose: (moment) => this.choose(moment),
    view: (span) => this.#emit("view", span),
    drag: (edge, seconds) => this.trim.drag(edge, seconds),
    fix: () => this.trim.fix(),
    step: (edge, direction, wholeSecond) =>
      wholeSecond ? this.trim.move(edge, this.segment[edge] + direction) : this.trim.step(edge, direction),
  });
  #transport = new Transport(this.#parts.video, {
    moved: () => this.#showTime(),
    goOn: () => this.#goOn(),
    perPixel: () => this.#timeline.perPixel,
  });
  trim = new Trim(this, {
    duration: () => this.#timeline.duration,
    seek: (seconds) => this.#seek(seconds),
    edit: (span) => this.#emit("edit", span),
    fail: (error) => this.#emit("fail", error),
  });
  #cues = [];
  #heldBack = false;
  #playingAll = false;
  #lastMiddle = 0;
  video = this.#parts.video;

  constructor() {
    super();
    this.#listenToVideo();
    this.#keepQuietWhenHidden();
    connectControls(this.#parts, {
      playOrPause: () => {
        this.#transport.playOrPause();
        this.#emit("steer");
      },
      seek: (seconds) => this.#seek(seconds),
      zoom: (factor) => this.#timeline.zoom(factor),
      chooseNumber: (number) => this.choose(numbered(this.answer)[number - 1]),
    });
  }

  /** Starts afresh. With neither `src` nor picture there is only the timeline. */
  load({ src = null, duration = 0, hasPicture = true } = {}) {
    this.#transport.clear();
    this.#setPlayingAll(false);
    this.#heldBack = false;
    this.#timeline.setDuration(0);
    Object.assign(this, { answer: null, truths: [], cues: [], locate: null, seen: 1, notice: "" });
    this.describe({ duration, hasPicture });
    this.src = src;
  }

  /** What the server has learned about the media: browsers do not know every file's length. */
  describe({ duration, hasPicture }) {
    this.#parts.frame.classList.toggle("pictureless", !hasPicture);
    this.#timeline.setDuration(duration);
    this.#showTime();
  }

  /** Swaps in another copy of the same media, and keeps the place. */
  set src(src) {
    this.#parts.frame.classList.remove("unplayable");
    this.#parts.frame.classList.toggle("sourceless", !src);
    this.#transport.swap(src);
    this.#frames.load(src);
  }

  get answer() {
    return this.#timeline.answer;
  }

  /** Draws the heatmap, the lanes and the moments, and makes the best one the segment. Nothing plays. */
  set answer(answer) {
    this.show(answer, bestMatch(answer));
  }

  /** An answer together with a segment that need not be its best. */
  show(answer, segment) {
    this.#timeline.answer = answer;
    this.#showSaidLane();
    this.segment = segment;
  }

  get segment() {
    return this.#timeline.segment;
  }

  set segment(span) {
    this.#timeline.segment = span;
    this.#parts.frame.classList.toggle("guessing", Boolean(span?.guess));
    this.#timeline.draw();
    this.#emit("segment");
  }

  /** The true spans, to compare the answer with. */
  set truths(spans) {
    this.#timeline.truths = spans;
    this.#timeline.draw();
  }

  /** Whether guesses have marks and pins, as matches do. */
  set showsGuesses(shown) {
    this.#timeline.showsGuesses = shown;
    this.#timeline.draw();
  }

  get playingAll() {
    return this.#playingAll;
  }

  /** Whether the segment has handles. */
  set editable(editable) {
    this.#parts.frame.classList.toggle("editable", editable);
  }

  set cues(cues) {
    this.#cues = cues;
    this.#parts.captions.hidden = !cues.length;
    this.#showSaidLane();
    this.#timeline.draw();
    this.#showTime();
  }

  /** An async function from seconds to a square grid of scores, which offers "where in the frame"; or null. */
  set locate(locate) {
    this.#where.locate = locate;
  }

  /** The fraction of the video that has been looked at. */
  set seen(fraction) {
    setText(this.#parts.seenSoFar, fraction < 1 ? `${percent(fraction)} seen` : "");
  }

  /** Shown in place of a picture that the browser cannot play. */
  set notice(text) {
    this.#parts.notice.textContent = text;
  }

  /** Plays from the span's start, and pauses at its end. If `paused`, it waits at the start.
   * The timeline zooms in on a short span, unless it is to show the `whole` video. */
  playSpan(span, { paused = false, whole = false } = {}) {
    this.#setPlayingAll(false);
    this.#transport.playSpan(span, paused);
    if (whole) this.#timeline.zoom(0);
    else this.#timeline.reveal(span);
  }

  /** Moves the end of the span that is playing. */
  stopAt(seconds) {
    this.#transport.stopAt(seconds);
  }

  /** Plays one of the answer's moments, as if the visitor had picked it. */
  choose(moment) {
    if (!moment) return;
    this.#setPlayingAll(false);
    this.#goTo(moment);
    this.#timeline.reveal(moment);
  }

  /** Plays the next match in order of time, or the one before. It goes round at the ends.
   * @param {1 | -1} direction */
  step(direction) {
    const match =
      neighbour(this.answer, this.segment, this.video.currentTime, direction) ??
      matchesOf(this.answer).at(direction > 0 ? 0 : -1);
    if (match) this.#goTo(match);
  }

  /** Plays the matches one after another, until the visitor pauses, seeks or picks a moment. */
  playAll() {
    const [first] = matchesOf(this.answer);
    if (!first) return;
    this.#timeline.zoom(0);
    this.#goTo(first);
    this.#setPlayingAll(true);
  }

  stopPlayingAll() {
    if (this.#playingAll) this.video.pause();
    this.#setPlayingAll(false);
  }

  /** Draws a thumbnail, soon, on a canvas that is in the document. */
  drawFrame(canvas, seconds) {
    this.#frames.draw(canvas, seconds);
  }

  /** Pauses, and gives the frame on the screen as a PNG blob; null if there is none. */
  async captureFrame() {
    if (!this.video.videoWidth) return null;
    this.video.pause();
    const canvas = document.createElement("canvas");
    copyFrame(this.video, canvas, Math.min(this.video.videoHeight, 480));
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  #listenToVideo() {
    const { video, frame, play } = this.#parts;
    const on = (names, listener) => {
      for (const name of names) video.addEventListener(name, listener);
    };
    on(["loadedmetadata"], () => {
      if (!this.#timeline.duration && Number.isFinite(video.duration)) this.#timeline.setDuration(video.duration);
      this.#showTime();
      frame.style.setProperty("--aspect", video.videoWidth / video.videoHeight || "");
    });
    on(["loadedmetadata", "error"], () => frame.classList.toggle("unplayable", !video.videoWidth));
    on(["pause"], () => video.paused && !video.ended && this.#setPlayingAll(false));
    on(["play", "pause", "emptied"], () => {
      frame.classList.toggle("playing", !video.paused);
      play.ariaLabel = play.title = video.paused ? "Play" : "Pause";
    });
  }

  /** On a tab that has been left it falls silent, and a segment that would start there waits for the return. */
  #keepQuietWhenHidden() {
    this.video.addEventListener("play", () => {
      this.#heldBack = !this.offsetWidth;
      if (this.#heldBack) this.video.pause();
    });
    new ResizeObserver(() => {
      if (!this.offsetWidth) return this.video.pause();
      if (this.#heldBack && this.segment) this.#transport.play();
      this.#heldBack = false;
    }).observe(this);
  }

  /** The timeline keeps its scale, and follows the playhead. */
  #goTo(moment) {
    this.segment = moment;
    this.#lastMiddle = (moment.start + moment.end) / 2;
    this.#transport.playSpan(moment, false);
    this.#emit("choose");
  }

  /** It goes by the middle of what was played: a late timer overshoots, and a later answer may move the edges. */
  #goOn() {
    const next = this.#playingAll && neighbour(this.answer, null, this.#lastMiddle, 1);
    if (next) this.#goTo(next);
    else {
      this.#setPlayingAll(false);
      this.#emit("finish");
    }
    return Boolean(next);
  }

  #setPlayingAll(playing) {
    if (playing === this.#playingAll) return;
    this.#playingAll = playing;
    this.#emit("playall");
  }

  #seek(seconds) {
    this.#setPlayingAll(false);
    this.#transport.seek(clamp(seconds, 0, this.#timeline.duration));
    this.#emit("steer");
  }

  #showTime() {
    const seconds = this.video.currentTime;
    const lines = this.#cues.filter(({ start, end }) => start <= seconds && seconds < end);
    setText(this.#parts.caption, lines.map(({ text }) => text).join("\n"));
    setText(this.#parts.time, `${clock(seconds)} / ${clock(Math.round(this.#timeline.duration))}`);
    this.#timeline.showTime(seconds);
  }

  #showSaidLane() {
    this.#parts.frame.classList.toggle("spoken", Boolean(this.#cues.length || this.answer?.lanes.said));
  }

  #emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}

customElements.define("scrubless-player", Player);
