// The library's moments as a grid of thumbnails.
import { make, setText, whenSeen } from "../widgets/dom.js";
import { counted, guessCount, matchCount, spanText, sureness } from "../widgets/text.js";
import { turns } from "../widgets/turns.js";

const THUMBNAILS_AT_ONCE = 2;

// Cropping would leave little of an upright video.
const fit = ({ target }) => target.classList.toggle("upright", target.naturalHeight > target.naturalWidth);

export class Grid {
  #parts;
  #call;
  #watch;
  #lanes = Array.from({ length: THUMBNAILS_AT_ONCE }, turns);
  #asked = 0;

  /** `watch(moments, query, begin)` makes a tour of the moments, which `begin(tour)` starts. */
  constructor(parts, call, watch) {
    [this.#parts, this.#call, this.#watch] = [parts, call, watch];
  }

  clear() {
    this.#parts.grid.replaceChildren();
    this.#parts.libraryGuesses.hidden = true;
    this.#say("empty");
  }

  wait(note = "") {
    this.#say("searching", "Searching…", note);
  }

  /** Thumbnails arrive as their tiles come onto the screen, until `signal` aborts. */
  show({ moments, check }, query, signal, indexing) {
    const { grid, guessGrid, libraryGuesses, libraryGuessLabel, playLibrary } = this.#parts;
    const matches = moments.filter(({ guess }) => !guess);
    const playable = matches.filter(({ available }) => available);
    const choose = (moment) => {
      const stops = playable.includes(moment) ? playable : [moment];
      this.#watch(stops, query, (tour) => tour.open(stops.indexOf(moment)));
    };
    const tiles = moments.map((moment, rank) => this.#tile(moment, rank, choose, signal));
    playLibrary.hidden = playable.length < 2;
    playLibrary.onclick = () => this.#watch(playable, query, (tour) => tour.playAll());
    const guessed = moments.length - matches.length;
    grid.replaceChildren(...tiles.slice(0, matches.length));
    guessGrid.replaceChildren(...tiles.slice(matches.length));
    Object.assign(libraryGuesses, { hidden: !guessed, open: false });
    libraryGuessLabel.textContent = guessCount(guessed, matches.length > 0);
    const notes = [
      matches.length && `In ${counted(new Set(matches.map(({ video }) => video)).size, "video")}, best first.`,
      !moments.length && "It has no videos yet.",
      check === "unavailable" && "Unchecked: a second look was not possible.",
      indexing && "More videos are being indexed.",
    ];
    const heading = matches.length ? matchCount(matches.length) : "Not found in this library";
    this.#say("done", heading, notes.filter(Boolean).join(" "));
  }

  #say(state, heading = "", note = "") {
    this.#parts.finds.dataset.state = state;
    setText(this.#parts.heading, heading);
    setText(this.#parts.note, note);
  }

  #tile(moment, rank, choose, signal) {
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
      part("confidence", sureness(moment)),
      bar,
      moment.quote ? make("q", { dir: "auto" }, moment.quote) : "",
    );
    const title = moment.folder ? `${moment.name}\nin ${moment.folder}` : moment.name;
    const className = ["tile", moment.guess && "guess", !moment.available && "away"].filter(Boolean).join(" ");
    const button = make("button", { className, title, onclick: () => choose(moment) }, still, facts);
    if (moment.available) whenSeen(still, () => this.#fetchThumbnail(still, moment, signal));
    return make("li", {}, button);
  }

  #fetchThumbnail(still, { video, peak }, signal) {
    this.#lanes[this.#asked++ % THUMBNAILS_AT_ONCE](async () => {
      if (signal.aborted) return;
      const src = await this.#call("thumbnail", video, peak).catch(() => "");
      still.prepend(src ? make("img", { src, alt: "", onload: fit }) : src === null ? "Sound only" : "No preview");
    });
  }
}
