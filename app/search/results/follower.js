// Decides what the player does as better answers to one search arrive.

export class Follower {
  #player;
  #playing = null;
  #waiting = false;
  #steered = false;
  #moment = null;
  #earlier = [];

  constructor(player) {
    this.#player = player;
    for (const name of ["steer", "choose", "edit"]) player.addEventListener(name, () => (this.#steered = true));
    player.addEventListener("segment", () => {
      if (!player.segment || player.answer?.moments.includes(player.segment)) this.#moment = player.segment;
    });
    // A moment that is trimmed stays the same moment, on its card and in an export.
    player.addEventListener("edit", ({ detail }) => {
      this.#playing = player.segment = Object.assign(this.#moment ?? {}, detail, { fixed: true });
    });
  }

  /** A new search begins: the player goes to its first answer. */
  restart() {
    this.#playing = null;
    this.#steered = false;
    this.#earlier = [];
  }

  /** Plays a span that was found elsewhere, and stays with it whatever the answers say. */
  hold({ start, end }) {
    this.#moment = null;
    this.#playing = this.#player.segment = { start, end, fixed: true };
    this.#steered = true;
    this.#player.playSpan(this.#playing);
  }

  show(answer) {
    const player = this.#player;
    const best = answer.found ? answer.moments[0] : null;
    for (const moment of this.#earlier) handDown(moment, answer);
    this.#earlier = answer.moments;
    if (this.#steered && this.#playing) {
      // The visitor has taken over: keep their place, their choice and any bounds that they have fixed.
      const picked = player.segment;
      this.#moment = null;
      return player.show(answer, (picked && handDown(picked, answer)) ?? (picked?.fixed ? picked : best));
    }
    player.answer = answer;
    if (best && this.#shouldJump(best, answer)) {
      this.#playing = best;
      this.#steered = false;
      this.#waiting = answer.rough;
      player.playSpan(best, { paused: answer.rough });
    } else if (best && iou(best, this.#playing) > 0) {
      player.stopAt(best.end);
    } else if (!best && !this.#steered) {
      player.video.pause(); // What was playing would pass for the answer.
    }
  }

  /** Only the first answer that is not rough plays: more would unsettle the visitor, and slow the search. */
  #shouldJump(best, { final, rough }) {
    const { currentTime } = this.#player.video;
    if (!this.#playing || (this.#waiting && !rough)) return true;
    return final && (currentTime < best.start || currentTime > best.end);
  }
}

/** Finds the answer's likest moment, if one overlaps, and gives it what the visitor has done to this one. */
function handDown(moment, { moments }) {
  const [heir] = moments.filter((other) => iou(moment, other) > 0).sort((a, b) => iou(moment, b) - iou(moment, a));
  if (heir && moment.fixed) Object.assign(heir, { start: moment.start, end: moment.end, fixed: true });
  if (heir && moment.leftOut) heir.leftOut = true;
  return heir;
}

/** Below zero for spans that lie apart. */
const iou = (a, b) =>
  (Math.min(a.end, b.end) - Math.max(a.start, b.start)) / (Math.max(a.end, b.end) - Math.min(a.start, b.start));
