// Shows what a session hears about its video.

import { download } from "../widgets/files.js";
import { clock, percent } from "../widgets/text.js";
import { showProgress, showStatus } from "./status.js";

/** A `Session`'s listeners, but for `answer`. */
export function newsListeners({ parts, sources, exportBar, tracks }) {
  const { player } = parts;
  const error = (message) => (parts.error.message = message);
  let reported = null;
  return {
    error,
    uploading: (fraction) => showProgress(parts, `Uploading: ${percent(fraction)}`, fraction),
    opened: (media, again) => {
      if (again) sources.awaitAnother();
      sources.hasPicture = media.hasPicture;
      player.describe(media);
      player.cues = [];
      exportBar.media = { ...media, name: parts.name.textContent };
      parts.app.classList.toggle("pictureless", !media.hasPicture);
      if (media.cutOff) error(`The file is cut off at ${clock(media.duration)}, so it is searched that far.`);
    },
    tracks: (choice) => tracks.show(choice),
    exported: (file) => (file.error ? error(file.error) : download(file, file.name)),
    playback: (playback) => {
      if (!playback.error) return sources.offer(playback);
      player.notice = playback.error;
      error(playback.error);
    },
    cues: (cues) => {
      player.cues = cues;
      parts.transcript.hidden = !cues.length;
    },
    status: (status) => {
      showStatus(parts, status, sources.hasPicture);
      if (sources.hasPicture) player.seen = status.seen;
      exportBar.progress = status.exporting;
      if (status.converted !== null) sources.showProgress(status.converted);
      if (status.error && status.error !== reported) error(status.error);
      reported = status.error;
    },
  };
}
