// The line under the player: what the server is doing with the video, and how far it has got.
import { nextNews } from "../bridge/news.js";
import { percent } from "../widgets/text.js";

export const preparingText = ({ task, fraction }) => `${task}: ${percent(fraction)}`;

/** Waits for a `reply`, and meanwhile tells `show(text)` of a model that is being downloaded or prepared. */
export function whilePreparing(reply, show) {
  let waiting = true;
  (async () => {
    while (waiting) {
      const { status } = await nextNews("models");
      if (waiting) show(status.preparing ? preparingText(status.preparing) : "");
    }
  })().catch(() => {}); // The reply tells of a lost connection.
  return reply.finally(() => (waiting = false));
}

export function showProgress({ status, progress, pause }, text, fraction = null, button = null) {
  status.textContent = text;
  progress.hidden = fraction === null;
  progress.value = fraction ?? 0;
  pause.hidden = !button;
  pause.textContent = button;
  pause.ariaLabel = `${button} indexing`;
}

export function showStatus(parts, { seen, heard, busy, preparing }, hasPicture) {
  const shares = Object.entries({ seen: hasPicture ? seen : null, heard }).filter(([, share]) => share !== null);
  const text = shares.map(([word, share]) => `${percent(share)} ${word}`).join(", ");
  const done = shares.reduce((sum, [, share]) => sum + share / shares.length, 0);
  if (preparing && busy) showProgress(parts, preparingText(preparing), preparing.fraction);
  else if (shares.every(([, share]) => share >= 1)) showProgress(parts, "Ready");
  else if (busy) showProgress(parts, `Indexing: ${text}`, done, "Pause");
  else showProgress(parts, `Paused: ${text}`, done, "Resume");
}
