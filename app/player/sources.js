// Chooses what the player plays: the visitor's own file at once, then the server's copy if that one will not do.
import { make } from "../widgets/dom.js";
import { percent } from "../widgets/text.js";

/** Some web views lack these codecs. The server then makes WebM. */
export const LACKS_H264 = !make("video", {}).canPlayType('video/mp4; codecs="avc1.42E01E, mp4a.40.2"');

export class Sources {
  #player;
  #transcode;
  #localUrl;
  #serverUrl = null;
  #transcoded = false;
  #waiting = true;
  #listening = new AbortController();
  hasPicture = false;

  /** `transcode()` asks the server for a copy in the most widely played formats. */
  constructor(player, file, transcode) {
    this.#player = player;
    this.#transcode = transcode;
    this.#localUrl = file && URL.createObjectURL(file);
    player.load({ src: this.#localUrl, hasPicture: !file?.type.startsWith("audio/") });
    for (const name of ["error", "loadedmetadata"]) {
      player.video.addEventListener(name, () => this.#check(), { signal: this.#listening.signal });
    }
  }

  /** The server's answer. It makes a `copy` where a browser would not play the file, or not on the right clock. */
  offer({ url, copy }) {
    this.#serverUrl = url;
    this.#waiting = false;
    this.#player.notice = "";
    if (copy || this.#player.video.getAttribute("src") !== this.#localUrl || !this.#localUrl) this.#player.src = url;
    else this.#check();
  }

  /** Another track has been chosen, so what is playing will not do. */
  awaitAnother() {
    this.#waiting = true;
    this.#transcoded = false;
    this.#player.src = null;
  }

  showProgress(fraction) {
    if (this.#waiting) this.#player.notice = `Preparing the player${fraction ? `: ${percent(fraction)}` : "…"}`;
  }

  close() {
    this.#listening.abort();
    URL.revokeObjectURL(this.#localUrl);
    this.#player.load();
  }

  #check() {
    const { video } = this.#player;
    const failed = video.error || (this.hasPicture && video.readyState > 0 && !video.videoWidth);
    if (!failed || this.#waiting) return;
    if (video.getAttribute("src") !== this.#serverUrl) this.#player.src = this.#serverUrl;
    else if (this.#transcoded) this.#player.notice = "This browser cannot play the file, but it can be searched.";
    else {
      this.#transcoded = this.#waiting = true;
      this.#transcode();
    }
  }
}
