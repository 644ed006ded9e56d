// The small pieces that the table, a case and the report all show.

import { make } from "../../widgets/dom.js";
import { clock } from "../../widgets/text.js";
import { capitalized } from "../overview/charts.js";
import { colourOf } from "./figure.js";

/** To a tenth of a second, since a boundary's error is often less than one. */
export function preciseSpan([start, end]) {
  const precise = (seconds) => `${clock(Math.round(seconds * 10) / 10)}.${Math.round(seconds * 10) % 10}`;
  return `${precise(start)} – ${precise(end)}`;
}

export const kindBadge = (kind) =>
  make("span", { className: "kind", style: `--colour: ${colourOf(kind)}` }, capitalized(kind));

/** The spans that a figure marks: every true one, and every match or else the nearest guess. */
export const marksOf = ({ windows, matches, predicted }) => ({
  truth: windows,
  predicted: matches.length || !predicted ? matches : [predicted],
});

export const spanList = (spans) => spans.map(preciseSpan).join(", ");

/** The whole video as a line, with the true moments over the predicted ones. A guess is faint. */
export function spanBars({ duration, windows, matches, predicted, rivalMatches = [] }) {
  const bar = (className, [start, end]) =>
    make("i", { className, style: `left: ${(100 * start) / duration}%; width: ${(100 * (end - start)) / duration}%` });
  const title = `True: ${spanList(windows) || "nothing"}. Found: ${spanList(matches) || "nothing"}.`;
  const { predicted: answers } = marksOf({ windows, matches, predicted });
  const bars = [
    ...windows.map((span) => bar("truth", span)),
    ...answers.map((span) => bar(matches.length ? "predicted" : "predicted guess", span)),
    ...rivalMatches.map((span) => bar("rival", span)),
  ];
  return make("div", { className: "spans", role: "img", ariaLabel: title, title }, ...bars);
}

/** A span's times, a few of its frames and what is said in it. `play` makes the times a button. */
export function filmstrip({ className, name, span, frames, cues, play = null }) {
  const length = `${(span[1] - span[0]).toFixed(1)} s`;
  const times = play ? make("button", { onclick: play, title: "Play" }, preciseSpan(span)) : preciseSpan(span);
  return make(
    "section",
    { className: `strip ${className}` },
    make("header", {}, make("h3", {}, name), times, make("span", {}, length)),
    make("div", { className: "frames", onclick: play }, ...frames),
    make("q", { dir: "auto" }, cues.map(({ text }) => text).join(" ")),
  );
}
