// The numbered buttons over the timeline.
import { make, reuseChildren } from "../../widgets/dom.js";
import { spanText } from "../../widgets/text.js";

const PIN_PIXELS = 25;

/** `moments` are in the order of their numbers, and `pixelOf(seconds)` is null for a time out of view. */
export function drawPins(pins, moments, segment, pixelOf, choose) {
  const places = new Map(moments.map((moment) => [moment, pixelOf((moment.start + moment.end) / 2)]));
  const shown = uncrowded(places, segment);
  for (const [index, pin] of reuseChildren(pins, moments.length, () => make("button", {})).entries()) {
    const moment = moments[index];
    pin.hidden = !shown.has(moment);
    pin.ariaCurrent = String(moment === segment);
    if (pin.hidden) continue;
    pin.textContent = index + 1;
    pin.onclick = () => choose(moment);
    pin.className = moment.guess ? "guess" : "";
    pin.style.left = `${places.get(moment)}px`;
    pin.ariaLabel = `Play ${moment.guess ? "guess" : "match"} ${index + 1}, ${spanText(moment)}`;
  }
}

/** Where pins would overlap, the chosen moment keeps its own, then matches, then the surer. */
function uncrowded(places, segment) {
  const standing = (moment) => (moment === segment ? 2 : moment.guess ? 0 : 1);
  const order = ([a], [b]) => standing(b) - standing(a) || b.confidence - a.confidence;
  const kept = [];
  for (const [moment, place] of [...places].sort(order)) {
    if (place !== null && kept.every((other) => Math.abs(places.get(other) - place) >= PIN_PIXELS)) kept.push(moment);
  }
  return new Set(kept);
}
