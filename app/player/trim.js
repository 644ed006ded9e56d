// Moves the edges of the player's segment, and shows the frame at the edge.

import { turns } from "../widgets/turns.js";
import { clamp, INTO_FRAME } from "./time.js";

const SHORTEST_SECONDS = 0.01;

export class Trim {
  /** An async function from (seconds, direction) to the time of the next frame that way. */
  nextFrame = async (seconds, direction) => seconds + direction / 10;
  #player;
  #on;
  #inTurn = turns();
  #waiting = 0;

  /** `on` has `duration()`, `seek(seconds)`, `edit(span)` and `fail(error)`. */
  constructor(player, on) {
    [this.#player, this.#on] = [player, on];
  }

  drag(edge, seconds) {
    const { start, end } = this.#player.segment;
    const limits = edge === "start" ? [0, end - SHORTEST_SECONDS] : [start + SHORTEST_SECONDS, this.#on.duration()];
    const moved = clamp(seconds, ...limits);
    this.#player.video.pause();
    this.#on.seek(moved + (edge === "start" ? INTO_FRAME : -INTO_FRAME));
    this.#player.segment = { ...this.#player.segment, [edge]: moved };
  }

  /** Makes the bounds the visitor's own, so that no later answer moves them. */
  fix() {
    const { start, end } = this.#player.segment;
    this.#on.edit({ start, end });
  }

  move(edge, seconds) {
    this.drag(edge, seconds);
    this.fix();
  }

  /** Steps wait their turn. A held key is not let run far ahead of the picture. */
  step(edge, direction) {
    if (this.#waiting > 4) return;
    this.#waiting++;
    this.fix();
    this.#inTurn(async () => {
      const { start, end } = this.#player.segment ?? {};
      if (start === undefined) return;
      const seconds = await this.nextFrame(edge === "start" ? start : end, direction);
      const unmoved = start === this.#player.segment?.start && end === this.#player.segment.end;
      if (unmoved && (edge === "start" ? end - seconds : seconds - start) >= SHORTEST_SECONDS) this.move(edge, seconds);
    })
      .catch(this.#on.fail)
      .finally(() => this.#waiting--);
  }
}
