// Decides what the player does as better answers to one search arrive.
import { bestMatch, matchesOf } from "../../player/moments.js";

export class Follower {
  #player;
  #playing = null;
  #waiting = false;
  #steered = false;
  #picked = false;
  #moment = null;
  #earlier = null;

  constructor(player) {
    this.#player = player;
    player.addEventListener("steer", () => (this.#steered = true));
    for (const name of ["choose", "edit"]) player.addEventListener(name, () => (this.#steered = this.#picked = true));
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
    this.#playing = this.#earlier = null;
    this.#steered = this.#picked = false;
    this.#player.stopPlayingAll();
  }

  /** Plays a span that was found elsewhere, and stays with it whatever the answers say. */
  hold({ start, end }) {
    this.#moment = null;
    this.#playing = this.#player.segment = { start, end, fixed: true };
    this.#steered = this.#picked = true;
    this.#player.playSpan(this.#playing);
  }

  show(answer) {
    const player = this.#player;
    const [earlier, { segment }] = [this.#earlier, player];
    this.#earlier = answer;
    for (const moment of earlier?.moments ?? []) handDown(moment, answer);
    const heir = segment && (earlier || this.#playing) && handDown(segment, answer);
    // A guess stays chosen only if the visitor chose it.
    const kept = heir && (this.#picked || !heir.guess) ? heir : null;
    if ((this.#steered && this.#playing) || (this.#picked && earlier)) {
      // The visitor has taken over: keep their place, their choice and any bounds that they have fixed.
      this.#moment = null;
      player.show(answer, kept ?? (segment?.fixed ? segment : bestMatch(answer)));
    } else if (kept && earlier.check === "pending") {
      // The check may rank another match higher, which is no reason to leave this one.
      player.show(answer, kept);
      if (player.video.currentTime < kept.end) player.stopAt(kept.end);
    } else {
      this.#showBest(answer);
    }
  }

  #showBest(answer) {
    const [player, best] = [this.#player, bestMatch(answer)];
    player.answer = answer;
    if (best && this.#shouldJump(best, answer)) {
      this.#playing = best;
      this.#steered = this.#picked = false;
      this.#waiting = answer.rough;
      player.playSpan(best, { paused: answer.rough, whole: matchesOf(answer).length > 1 });
    } else if (best && iou(best, this.#playing) > 0) {
      player.stopAt(best.end);
    } else if (!best && !this.#steered) {
      player.video.pause(); // What was playing would pass for the answer.
    }
  }

  /** Only the first answer that is not rough plays: more would unsettle the visitor, and slow the search. */
  #shouldJump(best, { final, check, rough }) {
    const { currentTime } = this.#player.video;
    if (!this.#playing || (this.#waiting && !rough)) return true;
    return (final || check === "pending") && (currentTime < best.start || currentTime > best.end);
  }
}

/** Finds the answer's likest moment, if one overlaps, and gives it what the visitor has done to this one. */
function handDown(moment, { moments }) {
  const [heir] = moments.filter((other) => iou(moment, other) > 0).sort((a, b) => iou(moment, b) - iou(moment, a));
  if (heir && moment.fixed) Object.assign(heir, { start: moment.start, end: moment.end, fixed: true });
  if (heir) heir.ticked = moment.ticked ?? heir.ticked;
  return heir;
}

/** Below zero for spans that lie apart. */
const iou = (a, b) =>
  (Math.min(a.end, b.end) - Math.max(a.start, b.start)) / (Math.max(a.end, b.end) - Math.min(a.start, b.start));
