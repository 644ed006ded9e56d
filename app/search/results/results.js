// The verdict and the cards beside the player.
import { INTO_FRAME } from "../../player/time.js";
import { make } from "../../widgets/dom.js";
import { spanText, sureness } from "../../widgets/text.js";

const BEAT_MS = 400;

export class Results {
  #parts;
  #player;
  #cards = [];
  #stills = [];
  #beat = 0;

  constructor(parts, player) {
    this.#parts = parts;
    this.#player = player;
    player.addEventListener("choose", () => this.#markChosen());
    player.addEventListener("edit", () => this.show(parts.results.dataset.state, player.answer));
  }

  /** `state` is "empty", "searching" (no answer yet), "improving" (a better one will follow) or "done". */
  show(state, answer = null) {
    const { results, verdict, detail, cards, why } = this.#parts;
    results.dataset.state = state;
    this.#showWork(state === "searching" || state === "improving");
    if (state === "searching") {
      verdict.textContent = "Searching";
      detail.textContent = "";
      why.hidden = true;
      return;
    }
    results.classList.toggle("guesses", answer?.found === false);
    [verdict.textContent, detail.textContent] = answer ? describe(answer, state) : ["", ""];
    why.hidden = !answer?.moments.length;

    // Cards are reused, so that a better answer keeps the keyboard's focus.
    const moments = answer?.moments ?? [];
    for (const { item } of this.#cards.splice(moments.length)) item.remove();
    if (state === "empty") this.#stills = [];
    moments.forEach((moment, rank) => {
      this.#cards[rank] ??= this.#makeCard(rank);
      const card = this.#cards[rank];
      if (!card.item.isConnected) cards.append(card.item);
      this.#fillCard(card, moment, answer.found);
    });
    this.#showStills(state === "done");
    this.#markChosen();
  }

  /** A timer, since any CSS animation takes a tenth of a core from the search where there is no GPU. */
  #showWork(busy) {
    clearInterval(this.#beat);
    if (!busy || matchMedia("(prefers-reduced-motion)").matches) return;
    const { style } = this.#parts.verdict;
    this.#beat = setInterval(() => style.setProperty("--dots", (style.getPropertyValue("--dots") % 3) + 1), BEAT_MS);
  }

  #makeCard(rank) {
    const thumbnail = make("span", {});
    const [times, confidence, bar] = ["times", "confidence", "bar"].map((className) => make("span", { className }));
    const quote = make("q", { dir: "auto" });
    const button = make(
      "button",
      { className: "card", onclick: () => this.#player.choose(rank) },
      make("span", { className: "thumbnail" }, thumbnail, make("span", { className: "rank" }, rank + 1)),
      make("span", { className: "facts" }, times, confidence, bar, quote),
    );
    return { item: make("li", {}, button), button, thumbnail, times, confidence, bar, quote };
  }

  #fillCard(card, moment, found) {
    card.moment = moment;
    card.times.textContent = spanText(moment);
    card.confidence.textContent = sureness(moment, found);
    card.button.classList.toggle("doubtful", !found || !Math.round(moment.confidence * 100));
    card.bar.style.setProperty("--filled", moment.confidence);
    card.quote.textContent = card.quote.title = moment.quote ?? "";
  }

  /** A seek can cost the browser as much as the search's next step, so a provisional answer makes do with
   * a picture that is already drawn, or a keyframe. Only its best moment is worth more. */
  #showStills(final) {
    const drawn = this.#stills;
    this.#stills = this.#cards.flatMap((card, rank) => {
      const { start, end, keyframe } = card.moment;
      const [middle, reach] = [(start + end) / 2, (end - start) * (final ? 0.3 : 0.5)];
      const suits = (seconds) => seconds != null && Math.abs(seconds - middle) <= reach;
      const old = drawn.findIndex(({ seconds }) => suits(seconds));
      const still = old < 0 ? { canvas: make("canvas", {}) } : drawn.splice(old, 1)[0];
      card.thumbnail.replaceChildren(still.canvas);
      if (old >= 0) return still;
      still.seconds = suits(keyframe) ? keyframe : final || !rank ? middle : null;
      if (still.seconds !== null) this.#player.drawFrame(still.canvas, still.seconds + INTO_FRAME);
      return still;
    });
  }

  #markChosen() {
    for (const { button, moment } of this.#cards) button.ariaCurrent = String(moment === this.#player.segment);
  }
}

function describe({ found, final, moments, model, unheard }, state) {
  const by = unheard ? `${model}, from the picture alone` : model;
  if (state === "improving") return [found ? "Best so far" : "Nothing yet", `Still looking, with ${model}`];
  if (!final) return [found ? "Best so far" : "Nothing so far", `Answered by ${model}, from part of the video`];
  if (!moments.length) return ["Not found in this video", "There is nothing in it to guess from"];
  if (!found) return ["Not found in this video", `Nearest guesses by ${by}`];
  return [`Found at ${spanText(moments[0])}`, `Answered by ${by}`];
}
