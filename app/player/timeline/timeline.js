// The heatmap, its lanes and the marks on them, over a stretch of time that zooms and pans.

import { make, reuseChildren } from "../../widgets/dom.js";
import { clock, spanText } from "../../widgets/text.js";
import { guessesOf, matchesOf } from "../moments.js";
import { clamp } from "../time.js";
import { paintHeat } from "./heat.js";
import { drawPins } from "./pins.js";

const CLOSEST_VIEW = 4;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const TICK_PIXELS = 72;

export class Timeline {
  duration = 0;
  view = { start: 0, end: 0 };
  answer = null;
  segment = null;
  truths = [];
  showsGuesses = true;
  /** Seconds. */
  perPixel = 0;
  #time = 0;
  #parts;
  #on;

  /** `on` has `seek(seconds)`, `hover(seconds)`, `choose(moment)`, `view(span)`, and for the segment's edges
   * `drag(edge, seconds)`, `fix()` and `step(edge, direction, wholeSecond)`. */
  constructor(parts, on) {
    this.#parts = parts;
    this.#on = on;
    const { track, scrub, overview, startHandle, endHandle } = parts;
    drag(scrub, (event) => on.seek(this.#timeAt(event)));
    drag(overview, (event) => this.#centre(fractionAt(event, overview) * this.duration, this.#length));
    this.#makeDraggable(startHandle, "start");
    this.#makeDraggable(endHandle, "end");
    track.onpointerover = track.onpointermove = (event) => this.#hover(event);
    track.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    new ResizeObserver(() => this.draw()).observe(track);
  }

  get #length() {
    return this.view.end - this.view.start;
  }

  /** A view that is zoomed in stays where it is. */
  setDuration(duration) {
    const length = this.#length < this.duration ? this.#length : duration;
    this.duration = duration;
    this.#centre(this.view.start + length / 2, length);
  }

  zoom(factor, anchor = clamp(this.#time, this.view.start, this.view.end)) {
    const length = clamp(this.#length / factor, CLOSEST_VIEW, this.duration);
    const before = (anchor - this.view.start) / this.#length;
    this.#centre(anchor + (0.5 - before) * length, length);
  }

  /** Brings a span into view, closely enough that it can be seen and clicked. */
  reveal({ start, end }) {
    const span = end - start;
    const length = span < this.#length / 100 ? span * 24 : Math.max(this.#length, span * 1.5);
    const visible = length === this.#length && start >= this.view.start && end <= this.view.end;
    if (!visible) this.#centre((start + end) / 2, length);
  }

  /** Moves the playhead. The view follows when the playhead leaves it. */
  showTime(seconds) {
    const inView = (time) => time >= this.view.start && time <= this.view.end;
    const left = inView(this.#time) && !inView(seconds);
    this.#time = seconds;
    if (left) this.#centre(seconds, this.#length);
    this.#parts.playhead.hidden = !inView(seconds);
    this.#parts.playhead.style.left = this.#offset(seconds);
    describe(this.#parts.scrub, seconds, this.duration);
  }

  draw() {
    const { heat, seen, said, whole, segment, lens, frame, zoomIn, zoomOut } = this.#parts;
    const everything = { start: 0, end: this.duration };
    const zoomed = this.#length < this.duration;
    frame.classList.toggle("zoomed", zoomed);
    zoomOut.disabled = !zoomed;
    zoomIn.disabled = this.#length <= CLOSEST_VIEW;
    paintHeat(heat, this.answer?.heatmap, this.view);
    paintHeat(seen, this.answer?.lanes.seen, this.view);
    paintHeat(said, this.answer?.lanes.said, this.view);
    paintHeat(whole, this.answer?.heatmap, everything);
    this.#place(lens, this.view, everything);
    this.#drawTruths();
    this.#place(segment, this.segment);
    if (this.segment) {
      describe(this.#parts.startHandle, this.segment.start, this.duration);
      describe(this.#parts.endHandle, this.segment.end, this.duration);
    }
    this.#drawRuler();
    this.#drawMoments();
    this.showTime(this.#time);
  }

  #centre(middle, wanted) {
    const length = Math.min(Math.max(wanted, CLOSEST_VIEW), this.duration);
    const start = clamp(middle - length / 2, 0, this.duration - length);
    this.view = { start, end: start + length };
    this.#on.view(this.view);
    this.draw();
  }

  #offset(seconds, { start, end } = this.view) {
    return `${(100 * (seconds - start)) / (end - start)}%`;
  }

  #place(element, span, view = this.view) {
    element.hidden = !span || span.end <= view.start || span.start >= view.end;
    if (element.hidden) return;
    element.style.left = this.#offset(Math.max(span.start, view.start), view);
    element.style.right = `calc(100% - ${this.#offset(Math.min(span.end, view.end), view)})`;
  }

  #drawTruths() {
    const marks = this.truths.map((span) => {
      const mark = make("div", { role: "img", ariaLabel: `A true moment, ${spanText(span)}` });
      this.#place(mark, span);
      return mark;
    });
    this.#parts.truths.replaceChildren(...marks);
  }

  #drawMoments() {
    const { marks, wholeMarks, pins } = this.#parts;
    const matches = matchesOf(this.answer);
    const moments = this.showsGuesses ? [...matches, ...guessesOf(this.answer)] : matches;
    this.#drawMarks(marks, moments, this.view);
    this.#drawMarks(wholeMarks, matches, { start: 0, end: this.duration });
    const pixelOf = (seconds) =>
      seconds < this.view.start || seconds > this.view.end ? null : (seconds - this.view.start) / this.perPixel;
    drawPins(pins, moments, this.segment, pixelOf, this.#on.choose);
  }

  #drawMarks(lane, moments, view) {
    for (const [index, mark] of reuseChildren(lane, moments.length, () => make("i", {})).entries()) {
      mark.className = moments[index].guess ? "mark guess" : "mark";
      this.#place(mark, moments[index], view);
    }
  }

  #drawRuler() {
    const { ruler } = this.#parts;
    this.perPixel = this.#length / (ruler.clientWidth || 1);
    const { perPixel } = this;
    const step = TICK_SECONDS.find((seconds) => seconds >= perPixel * TICK_PIXELS);
    const ticks = [];
    const last = this.view.end - (perPixel * TICK_PIXELS * 3) / 5;
    for (let time = Math.ceil(this.view.start / step) * step; time < last; time += step) {
      ticks.push(make("span", { style: `left: ${this.#offset(time)}` }, clock(time)));
    }
    ruler.replaceChildren(...ticks);
  }

  #timeAt(event) {
    return this.view.start + fractionAt(event, this.#parts.track) * this.#length;
  }

  #hover(event) {
    const seconds = this.#timeAt(event);
    this.#parts.peek.style.setProperty("--at", this.#offset(seconds));
    this.#parts.peekTime.textContent = clock(seconds);
    this.#on.hover(seconds);
  }

  #wheel(event) {
    event.preventDefault();
    const pan = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (Math.abs(pan) < Math.abs(event.deltaY)) {
      this.zoom(2 ** (-event.deltaY / (event.ctrlKey ? 60 : 240)), this.#timeAt(event));
    } else {
      const middle = this.view.start + this.#length * (0.5 + pan / this.#parts.track.clientWidth);
      this.#centre(middle, this.#length);
    }
  }

  #makeDraggable(handle, edge) {
    const time = (event) => Math.round(this.#timeAt(event) * 100) / 100;
    drag(
      handle,
      (event) => (event.type === "pointerdown" ? this.#on.fix() : this.#on.drag(edge, time(event))),
      this.#on.fix,
    );
    handle.addEventListener("keydown", (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      event.stopPropagation();
      this.#on.step(edge, direction, event.shiftKey);
    });
  }
}

function fractionAt(event, element) {
  const { left, width } = element.getBoundingClientRect();
  return clamp((event.clientX - left) / width, 0, 1);
}

function drag(element, move, release) {
  element.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    move(event);
  });
  element.addEventListener("pointermove", (event) => element.hasPointerCapture(event.pointerId) && move(event));
  element.addEventListener("lostpointercapture", () => release?.());
}

function describe(slider, seconds, duration) {
  slider.ariaValueMax = duration.toFixed(1);
  slider.ariaValueNow = seconds.toFixed(1);
  slider.ariaValueText = clock(seconds);
}
