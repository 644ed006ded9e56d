// An answer's moments, as data.py sends them, in the order that the page numbers them.

/** @typedef {{ start: number, end: number }} Span In seconds. */
/** @typedef {Span & { confidence?: number, quote?: string, guess?: boolean, keyframe?: number,
 *   fixed?: boolean, ticked?: boolean }} Moment
 * The visitor sets the last two: by trimming it, and by saying whether to export it. */
/** @typedef {{ moments: Moment[] } | null} Answer Its moments are best first. */

/** In order of time. @param {Answer} answer */
export const matchesOf = (answer) =>
  (answer?.moments ?? []).filter(({ guess }) => !guess).sort((a, b) => a.start - b.start);

/** Best first. @param {Answer} answer */
export const guessesOf = (answer) => (answer?.moments ?? []).filter(({ guess }) => guess);

/** A moment's number, on its card and its pin, is its place here. @param {Answer} answer */
export const numbered = (answer) => [...matchesOf(answer), ...guessesOf(answer)];

/** @param {Answer} answer */
export const bestMatch = (answer) => answer?.moments.find(({ guess }) => !guess) ?? null;

/** Browsers round times, so a playhead this near to a span is at it. */
const SLACK_SECONDS = 0.1;

/** The match after or before the segment, or the playhead if that has left it. Nothing beyond the ends.
 * @param {Answer} answer @param {Span | null} segment @param {number} seconds @param {1 | -1} direction */
export function neighbour(answer, segment, seconds, direction) {
  const within = segment && segment.start - SLACK_SECONDS <= seconds && seconds <= segment.end + SLACK_SECONDS;
  const from = within ? segment.start : seconds;
  const beyond = matchesOf(answer).filter(({ start }) => direction * (start - from) > 0);
  return beyond.at(direction > 0 ? 0 : -1);
}
