// The menu that chooses which sound is heard, where the words come from, and how far subtitles are shifted.
import { make } from "../widgets/dom.js";
import { closesLikeMenu } from "../widgets/menu.js";
import { TextField } from "../widgets/text-field.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
const OWN_FILE = "file";

export class Tracks {
  #parts;
  #file = null;
  #shift;

  /** `on` has `audio(track)` and `subtitles(change)`, where a change has any of `file`, `track` and `shift`. */
  constructor(parts, on) {
    this.#parts = parts;
    const { tracks, audioTrack, subtitleTrack, shift } = parts;
    audioTrack.onchange = () => on.audio(Number(audioTrack.value));
    this.#shift = new TextField(shift, (text) => on.subtitles({ shift: Number(text) }));
    subtitleTrack.onchange = () => {
      const own = subtitleTrack.value === OWN_FILE;
      this.#shift.reset(0);
      on.subtitles({ file: own ? this.#file : null, track: (!own && subtitleTrack.value) || null, shift: 0 });
    };
    closesLikeMenu(tracks);
  }

  close() {
    this.#file = null;
    this.#shift.reset(0);
    this.#parts.tracks.hidden = true;
  }

  /** Shows what the server is using. */
  show({ media, file, track, shift, subtitled }) {
    const parts = this.#parts;
    this.#file = file ?? this.#file;
    const { audioTracks, subtitleTracks } = media;
    parts.audioTrack.replaceChildren(...audioTracks.map(option));
    parts.audioTrack.parentNode.hidden = audioTracks.length < 2;
    parts.subtitleTrack.replaceChildren(
      new Option("Automatic", ""),
      ...(this.#file ? [new Option(this.#file.name, OWN_FILE)] : []),
      ...subtitleTracks.map(option),
      new Option("None: transcribe the speech", "none"),
    );
    parts.subtitleTrack.value = file ? OWN_FILE : (track ?? "");
    parts.shift.disabled = !subtitled;
    this.#shift.show(shift);
    parts.tracks.hidden = !(audioTracks.length > 1 || subtitleTracks.length || subtitled || track);
  }
}

function option({ number, language, title, usable, heard = false }) {
  const about = [languageName(language), title, usable || "cannot be read"].filter((part) => part?.length);
  const text = `Track ${number}${about.length ? `: ${about.join(", ")}` : ""}`;
  return make("option", { value: number, disabled: !usable, selected: heard }, text);
}

function languageName(code) {
  try {
    return LANGUAGES.of(code);
  } catch {
    return code;
  }
}
