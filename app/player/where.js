// "Where in the frame": keeps a grid of scores over the picture while its switch is on.
import { paintGrid } from "./timeline/heat.js";

const REFRESH_WHILE_PLAYING = 1;

export class Where {
  #locate = null;
  #shownTime = null;
  #asking = false;
  #parts;
  #fail;

  constructor(parts, fail) {
    this.#parts = parts;
    this.#fail = fail;
    parts.where.addEventListener("click", () => this.#turn(!this.#on));
    for (const name of ["seeked", "pause", "timeupdate"]) parts.video.addEventListener(name, () => this.#refresh());
  }

  set locate(locate) {
    this.#locate = locate;
    this.#parts.where.hidden = !locate;
    this.#turn(this.#on);
  }

  get #on() {
    return this.#parts.where.ariaChecked === "true";
  }

  #turn(on) {
    this.#parts.where.ariaChecked = String(on);
    this.#parts.grid.hidden = true;
    this.#shownTime = null;
    this.#refresh();
  }

  async #refresh() {
    const { video, grid } = this.#parts;
    const [locate, seconds] = [this.#locate, video.currentTime];
    const age = Math.abs(seconds - (this.#shownTime ?? -Infinity));
    if (age > 2 * REFRESH_WHILE_PLAYING) grid.hidden = true;
    const fresh = age <= (video.paused ? 0 : REFRESH_WHILE_PLAYING);
    if (!this.#on || !locate || !video.videoWidth || this.#asking || fresh) return;
    this.#asking = true;
    try {
      const scores = await locate(seconds);
      if (this.#on && locate === this.#locate) {
        paintGrid(grid, scores, video.videoWidth / video.videoHeight);
        grid.hidden = false;
        this.#shownTime = seconds;
      }
    } catch (error) {
      if (locate === this.#locate) {
        this.#turn(false);
        this.#fail(error);
      }
    }
    this.#asking = false;
    this.#refresh();
  }
}
