// Keeps the player's source in step with the open case. Cases about one video share it.

import { nextNews } from "../../bridge/news.js";
import { LACKS_H264, Sources } from "../../player/sources.js";

export class Playback {
  #player;
  #call;
  #sources = null;
  #vid = null;
  #edition = 0;

  constructor(player, call) {
    this.#player = player;
    this.#call = call;
  }

  /** Only a set's videos are known by their names: two uploads may share one. */
  open({ vid, duration, playable, hasPicture = false }, inSet) {
    this.#player.video.pause();
    if (inSet && vid === this.#vid) return;
    this.close();
    this.#vid = inSet ? vid : null;
    this.#sources = new Sources(this.#player, null, () => this.#await(sources, true));
    const sources = this.#sources;
    sources.hasPicture = hasPicture;
    this.#player.describe({ duration, hasPicture });
    if (playable) this.#await(sources, false);
    else this.#player.notice = "This set was opened without its videos.";
  }

  close() {
    this.#sources?.close();
    this.#sources = this.#vid = null;
    this.#edition = 0;
  }

  async #await(sources, transcode) {
    const failed = (error) => ({ playback: { error: error.message } });
    const asked = transcode ? this.#call("transcode", LACKS_H264) : Promise.resolve();
    const news = asked.then(() => nextNews("case", this.#edition));
    const { playback, status, edition } = await news.catch(failed);
    if (sources !== this.#sources) return;
    this.#edition = edition;
    if (playback?.error) this.#player.notice = playback.error;
    else if (playback) sources.offer(playback);
    else {
      sources.showProgress(status.converted);
      this.#await(sources, false);
    }
  }
}
