// <scrubless-player>: a video under its heatmap. It takes data (see data.py), never markup.
//
// A span is {start, end} in seconds. Events, with their `detail`:
//   choose  the visitor picked a moment: its rank, from 0
//   edit    the visitor took hold of an edge of the segment, or moved it: the span
//   segment the segment has changed, for whatever reason
//   steer   the visitor played, paused or sought
//   view    the timeline zoomed or panned: the span that it shows
//   fail    `locate` or `trim.nextFrame` threw: the error

import { loadTemplate, setText } from "../widgets/dom.js";
import { clock, percent } from "../widgets/text.js";
import { connectControls } from "./controls.js";
import { copyFrame, Frames } from "./frames.js";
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
    choose: (rank) => this.choose(rank),
    view: (span) => this.#emit("view", span),
    drag: (edge, seconds) => this.trim.drag(edge, seconds),
    fix: () => this.trim.fix(),
    step: (edge, direction, wholeSecond) =>
      wholeSecond ? this.trim.move(edge, this.segment[edge] + direction) : this.trim.step(edge, direction),
  });
  #transport = new Transport(this.#parts.video, {
    moved: () => this.#showTime(),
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
      choose: (rank) => this.choose(rank),
    });
  }

  /** Starts afresh. With neither `src` nor picture there is only the timeline. */
  load({ src = null, duration = 0, hasPicture = true } = {}) {
    this.#transport.clear();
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
    this.show(answer, answer?.found ? answer.moments[0] : null);
  }

  /** An answer together with a segment that need not be its best. */
  show(answer, segment) {
    this.#timeline.answer = answer;
    this.#parts.frame.classList.toggle("guessing", answer?.found === false);
    this.#showSaidLane();
    this.segment = segment;
  }

  get segment() {
    return this.#timeline.segment;
  }

  set segment(span) {
    this.#timeline.segment = span;
    this.#timeline.draw();
    this.#emit("segment");
  }

  /** The true spans, to compare the answer with. */
  set truths(spans) {
    this.#timeline.truths = spans;
    this.#timeline.draw();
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

  /** Plays from the span's start, and pauses at its end. If `paused`, it waits at the start. */
  playSpan(span, { paused = false } = {}) {
    this.#transport.playSpan(span, paused);
    this.#timeline.reveal(span);
  }

  /** Moves the end of the span that is playing. */
  stopAt(seconds) {
    this.#transport.stopAt(seconds);
  }

  /** Plays the answer's moment of this rank, as if the visitor had picked it. */
  choose(rank) {
    const moment = this.answer?.moments[rank];
    if (!moment) return;
    this.segment = moment;
    this.playSpan(moment);
    this.#emit("choose", rank);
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

  #seek(seconds) {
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
