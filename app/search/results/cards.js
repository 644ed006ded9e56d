// A card for each moment: matches in one list, and guesses in another.
import { guessesOf, matchesOf, numbered } from "../../player/moments.js";
import { INTO_FRAME } from "../../player/time.js";
import { make, reuseChildren, whenSeen } from "../../widgets/dom.js";
import { spanText, sureness } from "../../widgets/text.js";

export class Cards {
  #matchList;
  #guessList;
  #player;
  #cards = [];
  #stills = [];
  #chosen = null;

  constructor(matchList, guessList, player) {
    [this.#matchList, this.#guessList, this.#player] = [matchList, guessList, player];
  }

  /** An answer that is not `whole` is about to be replaced. */
  show(answer, whole) {
    const items = [
      ...reuseChildren(this.#matchList, matchesOf(answer).length, makeCard),
      ...reuseChildren(this.#guessList, guessesOf(answer).length, makeCard),
    ];
    this.#cards = numbered(answer).map((moment, index) => this.#fill(items[index].firstChild, moment, index + 1));
    this.#showStills(answer?.moments[0], whole);
  }

  /** Says whether another card is chosen than before. */
  markChosen(segment) {
    for (const { button, moment } of this.#cards) button.ariaCurrent = String(moment === segment);
    const [before, card] = [this.#chosen, this.#cards.find(({ moment }) => moment === segment)];
    this.#chosen = card?.button;
    if (!card || card.button === before) return false;
    scrollWithinList(card.button.parentNode);
    return true;
  }

  #fill(button, moment, number) {
    const part = (name) => button.querySelector(name);
    button.onclick = () => this.#player.choose(moment);
    button.classList.toggle("guess", Boolean(moment.guess));
    part(".rank").textContent = number;
    part(".times").textContent = spanText(moment);
    part(".confidence").textContent = sureness(moment);
    part(".bar").style.setProperty("--filled", moment.confidence);
    part("q").textContent = part("q").title = moment.quote ?? "";
    return { button, moment, frame: part(".thumbnail").firstChild };
  }

  /** A seek can cost the browser as much as the search's next step. So only cards on the screen are drawn, and a
   * provisional answer makes do with a picture that is already drawn, or a keyframe, but for its best moment. */
  #showStills(best, whole) {
    const drawn = this.#stills;
    this.#stills = this.#cards.map(({ moment, frame }) => {
      const { start, end, keyframe } = moment;
      const [middle, reach] = [(start + end) / 2, (end - start) * (whole ? 0.3 : 0.5)];
      const suits = (seconds) => typeof seconds === "number" && Math.abs(seconds - middle) <= reach;
      const old = drawn.findIndex(({ seconds }) => suits(seconds));
      const seconds = suits(keyframe) ? keyframe : whole || moment === best ? middle : null;
      const still = old < 0 ? this.#newStill(seconds) : drawn.splice(old, 1)[0];
      frame.replaceChildren(still.canvas);
      return still;
    });
  }

  #newStill(seconds) {
    const canvas = make("canvas", {});
    if (seconds !== null) whenSeen(canvas, () => this.#player.drawFrame(canvas, seconds + INTO_FRAME));
    return { canvas, seconds };
  }
}

function makeCard() {
  const span = (className, ...children) => make("span", { className }, ...children);
  const facts = span("facts", span("times"), span("confidence"), span("bar"), make("q", { dir: "auto" }));
  return make("li", {}, make("button", { className: "card" }, span("thumbnail", span(""), span("rank")), facts));
}

/** Centres an item that its list does not show whole. `scrollIntoView` would move the page too, and the player. */
function scrollWithinList(item) {
  const list = item.parentNode;
  const [inner, outer] = [item.getBoundingClientRect(), list.getBoundingClientRect()];
  const by = (low, high) =>
    inner[low] < outer[low] || inner[high] > outer[high]
      ? (inner[low] + inner[high] - outer[low] - outer[high]) / 2
      : 0;
  list.scrollBy(by("left", "right"), by("top", "bottom"));
}
