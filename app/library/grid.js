// The library's moments as a grid of thumbnails.
import { make } from "../widgets/dom.js";
import { spanText, sureness } from "../widgets/text.js";
import { counted } from "./shelf.js";

const THUMBNAILS_AT_ONCE = 2;

// Cropping would leave little of an upright video.
const fit = ({ target }) => target.classList.toggle("upright", target.naturalHeight > target.naturalWidth);

export class Grid {
  #parts;
  #call;
  #choose;

  /** `choose(moment, query)` hears of a click. */
  constructor(parts, call, choose) {
    [this.#parts, this.#call, this.#choose] = [parts, call, choose];
  }

  clear() {
    this.#parts.grid.replaceChildren();
    this.#say("empty");
  }

  wait() {
    this.#say("searching", "Searching…");
  }

  /** Thumbnails arrive afterwards, best first, until `signal` aborts. */
  show({ found, moments }, query, signal, indexing) {
    const tiles = moments.map((moment, rank) => this.#tile(moment, rank, found, query));
    this.#parts.grid.replaceChildren(...tiles.map(({ item }) => item));
    this.#parts.finds.classList.toggle("guesses", !found);
    const videos = counted(new Set(moments.map(({ video }) => video)).size, "video");
    const note = found
      ? `The best moments, from ${videos}`
      : moments.length
        ? "These are the nearest guesses"
        : "It has no videos yet";
    this.#say(
      "done",
      found ? "Found" : "Not found in this library",
      indexing ? `${note}; more are being indexed` : note,
    );
    const waiting = tiles.filter(({ moment }) => moment.available);
    for (let lane = 0; lane < THUMBNAILS_AT_ONCE; lane++) this.#fetchThumbnails(waiting, signal);
  }

  #say(state, heading = "", note = "") {
    this.#parts.finds.dataset.state = state;
    this.#parts.heading.textContent = heading;
    this.#parts.note.textContent = note;
  }

  #tile(moment, rank, found, query) {
    const part = (className, ...children) => make("span", { className }, ...children);
    const still = part(
      "still",
      moment.available ? "" : "Unplugged or moved",
      part("rank", rank + 1),
      part("span", spanText(moment)),
    );
    const bar = part("bar");
    bar.style.setProperty("--filled", moment.confidence);
    const facts = part(
      "facts",
      make("bdi", { className: "title" }, moment.name),
      part("confidence", sureness(moment, found)),
      bar,
      moment.quote ? make("q", { dir: "auto" }, moment.quote) : "",
    );
    const title = moment.folder ? `${moment.name}\nin ${moment.folder}` : moment.name;
    const className = moment.available ? "tile" : "tile away";
    const button = make("button", { className, title, onclick: () => this.#choose(moment, query) }, still, facts);
    return { item: make("li", {}, button), still, moment };
  }

  async #fetchThumbnails(waiting, signal) {
    while (waiting.length && !signal.aborted) {
      const { still, moment } = waiting.shift();
      const src = await this.#call("thumbnail", moment.video, moment.peak).catch(() => "");
      still.prepend(src ? make("img", { src, alt: "", onload: fit }) : src === null ? "Sound only" : "No preview");
    }
  }
}
