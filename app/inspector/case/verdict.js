// Beside a case's player: what kind of answer it is, a filmstrip of each segment, and what else is known.

import { make } from "../../widgets/dom.js";
import { clock } from "../../widgets/text.js";
import { filmstrip, kindBadge, spanBars, spanList } from "../drawing/marks.js";

const FRAMES = 4;

export const asSpan = (pair) => pair && { start: pair[0], end: pair[1] };

const overlaps = (cue, spans) => spans.some(([start, end]) => cue.start < end && start < cue.end);

export function showVerdict(
  { player, verdict, meaning, strips },
  one,
  { answer, outcome, windows, matches, predicted },
) {
  const confidence = answer.moments[0]?.confidence;
  const truth = outcome?.truth;
  const figure = (name, value) => make("span", {}, `${name} `, make("b", {}, value.toFixed(2)));
  verdict.replaceChildren(
    outcome ? kindBadge(outcome.kind) : make("h3", {}, answer.found && predicted ? "Found" : "Not found"),
    ...(truth ? [figure("IoU", outcome.iou), figure("Set IoU", outcome.set_iou)] : []),
    ...(predicted ? [figure("Score", confidence)] : []),
  );
  verdict.hidden = !outcome && !answer.model;
  const besides = (spans, shown) => spanList(spans.filter((span) => String(span) !== String(shown)));
  const [alsoTrue, alsoFound] = [besides(windows, truth), besides(matches, predicted)];
  meaning.textContent = [
    outcome && one.kinds[outcome.kind],
    alsoTrue && `Also true: ${alsoTrue}.`,
    alsoFound && `Also found: ${alsoFound}.`,
  ]
    .filter(Boolean)
    .join(" ");

  strips.replaceChildren(
    ...(alsoTrue || alsoFound ? [spanBars({ duration: one.duration, windows, matches, predicted })] : []),
  );
  for (const [className, name, span] of [
    ["truth", "True", truth],
    ["predicted", answer.found ? "Predicted" : "Nearest guess", predicted],
  ]) {
    if (!span) continue;
    const frames = Array.from({ length: one.hasPicture ? FRAMES : 0 }, () => make("canvas", { width: 16, height: 10 }));
    const play = one.playable ? () => player.playSpan(asSpan(span)) : null;
    strips.append(filmstrip({ className, name, span, frames, cues: [], play }));
    for (const [place, canvas] of frames.entries()) {
      player.drawFrame(canvas, span[0] + ((span[1] - span[0]) * (place + 0.5)) / FRAMES);
    }
  }
}

/** One span given to many queries means that the model is not reading them. */
export function showSiblings({ siblingPanel, siblings }, rows, open) {
  const query = (row) => make("span", { dir: "auto", title: row.query }, row.query);
  const line = (row) => make("li", {}, make("button", { onclick: () => open(row) }, query(row), spanBars(row)));
  siblingPanel.hidden = !rows.length;
  siblings.replaceChildren(...rows.map(line));
}

export function showSubtitles({ player, script, cues: list }, cues, { truth, predicted }) {
  const line = (cue) => {
    const item = make(
      "li",
      { onclick: () => player.playSpan(cue) },
      make("time", {}, clock(cue.start)),
      make("span", { dir: "auto" }, cue.text),
    );
    item.classList.toggle("truth", overlaps(cue, truth));
    item.classList.toggle("predicted", overlaps(cue, predicted));
    return item;
  };
  script.hidden = !cues.length;
  list.replaceChildren(...cues.map(line));
  list.scrollTop = ((list.querySelector(".truth") ?? list.querySelector(".predicted"))?.offsetTop ?? 0) - 24;
}
