// Previous, next and play all: through the open video's matches, or through a tour of the library's.
import { matchesOf } from "../../player/moments.js";
import { pressByKeys } from "../../widgets/keys.js";

export class Stepper {
  #parts;
  #player;
  #fail;
  /** @type {import("../../library/tour.js").Tour | null} */
  #tour = null;

  constructor(parts, player, fail) {
    const { previous, next, playAll } = parts;
    [this.#parts, this.#player, this.#fail] = [parts, player, fail];
    previous.onclick = () => this.#step(-1);
    next.onclick = () => this.#step(1);
    playAll.onclick = () => this.#playOrStop();
    pressByKeys({ p: previous, n: next, a: playAll });
    player.addEventListener("playall", () => this.show());
    player.addEventListener("finish", () => this.#tour && this.#follow(this.#tour.goOn()));
    for (const name of ["steer", "edit"]) player.addEventListener(name, () => this.#tour && this.#stopTour());
    player.addEventListener("choose", () => (this.tour = null));
  }

  /** With null, the buttons go back to the open video's matches. */
  set tour(tour) {
    if (tour !== this.#tour) this.#tour?.stop();
    this.#tour = tour;
    this.show();
  }

  show() {
    const { stepper, position, playAll } = this.#parts;
    const [tour, { answer, segment, playingAll }] = [this.#tour, this.#player];
    const matches = matchesOf(answer);
    const [place, count] = tour ? [tour.place, tour.count] : [matches.indexOf(segment), matches.length];
    stepper.hidden = count < 2;
    stepper.classList.toggle("touring", Boolean(tour));
    position.textContent = `${place + 1 || "–"} of ${count}`;
    playAll.ariaPressed = String(tour ? tour.playing : playingAll);
  }

  /** @param {1 | -1} direction */
  #step(direction) {
    if (this.#tour) this.#follow(this.#tour.step(direction));
    else this.#player.step(direction);
  }

  #playOrStop() {
    const [tour, player] = [this.#tour, this.#player];
    if (!tour) return player.playingAll ? player.stopPlayingAll() : player.playAll();
    if (!tour.playing) return this.#follow(tour.playAll());
    player.video.pause();
    this.#stopTour();
  }

  #stopTour() {
    this.#tour.stop();
    this.show();
  }

  async #follow(going) {
    await going.catch(this.#fail);
    this.show();
  }
}
