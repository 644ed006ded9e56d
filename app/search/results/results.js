// Beside the player: the verdict, the matches with the buttons that go through them, and the guesses.
import { guessesOf, matchesOf } from "../../player/moments.js";
import { setText } from "../../widgets/dom.js";
import { guessCount, matchCount } from "../../widgets/text.js";
import { Cards } from "./cards.js";
import { Stepper } from "./stepper.js";

const BEAT_MS = 400;
const MOST_LARGE_CARDS = 6;

export class Results {
  stepper;
  #parts;
  #player;
  #cards;
  #beat = 0;

  /** `fail(error)` hears of a match of the library that cannot be opened. */
  constructor(parts, player, fail) {
    const { guesses } = parts;
    [this.#parts, this.#player] = [parts, player];
    this.#cards = new Cards(parts.cards, parts.guessCards, player);
    this.stepper = new Stepper(parts, player, fail);
    player.showsGuesses = false;
    guesses.ontoggle = () => (player.showsGuesses = guesses.open);
    player.addEventListener("choose", () => this.#markChosen());
    player.addEventListener("edit", () => this.show(parts.results.dataset.state, player.answer));
  }

  /** `state` is "empty", "searching" (no answer yet), "improving" (a better one will follow),
   * "checking" (it is whole, but for the second look) or "done". */
  show(state, answer = null) {
    const { results, verdict, detail, why, guesses, guessLabel } = this.#parts;
    results.dataset.state = state;
    this.#showWork(state !== "empty" && state !== "done");
    const stale = !answer || state === "searching";
    if (stale) guesses.open = false;
    why.hidden = stale || !answer.moments.length;
    const [heading, note] = stale ? [state === "searching" ? "Searching" : "", ""] : describe(answer, state);
    setText(verdict, heading);
    setText(detail, note);
    if (state === "searching") return;

    const [matched, guessed] = [matchesOf(answer).length, guessesOf(answer).length];
    results.classList.toggle("many", matched > MOST_LARGE_CARDS);
    guesses.hidden = !guessed;
    guessLabel.textContent = guessCount(guessed, matched > 0);
    this.#cards.show(answer, state !== "improving");
    this.#markChosen();
  }

  /** A timer, since any CSS animation takes a tenth of a core from the search where there is no GPU. */
  #showWork(busy) {
    clearInterval(this.#beat);
    if (!busy || matchMedia("(prefers-reduced-motion)").matches) return;
    const { style } = this.#parts.verdict.parentNode;
    this.#beat = setInterval(() => style.setProperty("--dots", (style.getPropertyValue("--dots") % 3) + 1), BEAT_MS);
  }

  #markChosen() {
    const { segment } = this.#player;
    this.stepper.show();
    if (this.#cards.markChosen(segment) && segment.guess) this.#parts.guesses.open = true;
  }
}

function describe(answer, state) {
  const { final, check, model, unheard } = answer;
  const count = matchesOf(answer).length;
  const soFar = `${matchCount(count)} so far`;
  if (state === "improving") return [count ? soFar : "Nothing yet", `Still looking, with ${model}`];
  if (!final && check !== "pending") {
    return [count ? soFar : "Nothing so far", `Answered by ${model}, from part of the video`];
  }
  const verdict = count ? matchCount(count) : "Not found in this video";
  if (state === "checking") return [verdict, "Being checked"];
  if (!answer.moments.length) return [verdict, "There is nothing in it to guess from"];
  const unchecked = {
    pending: ". Unchecked: the second look was stopped.",
    unavailable: ". Unchecked: the model for a second look is not available.",
  };
  return [verdict, `Answered by ${model}${unheard ? ", from the picture alone" : ""}${unchecked[check] ?? ""}`];
}
