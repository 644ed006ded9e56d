// One video's conversation with the server: its uploads, its requests in order, and the news that comes back.

import { nextNews } from "../bridge/news.js";
import { LACKS_H264 } from "../player/sources.js";
import { upload } from "../server/upload.js";
import { turns } from "../widgets/turns.js";

// Requests that change the visit wait their turn, so one about the last video cannot land on the next.
const inTurn = turns();

export class Session {
  #call;
  #on;
  #ended = new AbortController();
  #video = null;
  #media = null;
  #audioTrack = null;
  #subtitles = { file: null, handle: null, track: null, shift: 0 };
  #trackChanges = 0;
  #edition = 0;
  #openings = 0;
  #ticket = 0;
  #awaited = null;
  #watching = false;
  #nudged = false;

  /** `on` has `uploading(fraction)`, `opened(media, again)`, `tracks(choice)`, `playback(source)`, `cues(cues)`,
   * `status(status)`, `exported(file)`, `answer(answer, over)` and `error(message)`. None is called after `close`. */
  constructor(call, on) {
    this.#call = call;
    this.#on = (name, ...values) => this.closed || on[name](...values);
  }

  get closed() {
    return this.#ended.signal.aborted;
  }

  /** `file` is the visitor's own, or has the `token` of one that lies on the server. */
  open(file) {
    return this.#changeTracks(async () => {
      this.#video = await this.#upload(file, (fraction) => this.#on("uploading", fraction));
      await this.#open();
      this.#on("opened", this.#media);
    });
  }

  close() {
    this.#ended.abort();
    inTurn(() => this.#call("close"));
  }

  /** `change` has any of `file`, `track` and `shift`. The rest stay as the changes before it leave them. */
  setSubtitles(change) {
    return this.#changeTracks(async () => {
      const { file, track, shift } = { ...this.#subtitles, ...change };
      const handle = file === this.#subtitles.file ? this.#subtitles.handle : file && (await this.#upload(file));
      const subtitled = await this.#request("subtitles", handle, track, shift);
      this.#subtitles = { file, handle, track, shift, subtitled };
    });
  }

  /** The file is opened again, since the transcript and the player's copy both change. */
  setAudioTrack(track) {
    return this.#changeTracks(async () => {
      await this.#open(track);
      this.#on("opened", this.#media, true);
    });
  }

  /** `query` has a `text` or a `picture` file. Its answers arrive at `on.answer`. */
  async search({ text, picture }, model) {
    this.#awaited = ++this.#ticket;
    const ticket = this.#awaited;
    try {
      await this.ask("search", ticket, picture ? { picture: await this.#upload(picture) } : { text }, model);
    } catch (error) {
      this.#hear({ ticket, error: error.message, over: true });
    }
  }

  /** Runs an action that may start background work, and listens for its news. */
  async ask(name, ...values) {
    const result = await inTurn(() => this.#request(name, ...values));
    this.#watch();
    return result;
  }

  /** Runs an action at once, unless the video has to be opened again first. After `close` it gives nothing. */
  async read(name, ...values) {
    try {
      return await this.#call(name, ...values);
    } catch (error) {
      if (error.kind === "VisitEnded" || this.closed) return this.ask(name, ...values);
      throw error;
    }
  }

  /** The server lets go of a visit when its connection drops: then it is opened again. */
  async #request(name, ...values) {
    if (this.closed) return;
    try {
      return await this.#call(name, ...values);
    } catch (error) {
      if (error.kind !== "VisitEnded" || this.closed) throw error;
      await this.#open();
      return this.#call(name, ...values);
    }
  }

  #upload(file, progress) {
    return file.token ?? upload(file, this.#ended.signal, progress);
  }

  async #open(audioTrack = this.#audioTrack) {
    this.#openings++;
    const { handle, track, shift } = this.#subtitles;
    this.#media = await this.#call("open", this.#video, handle, track, shift, audioTrack, LACKS_H264);
    this.#openings++; // News that was asked for meanwhile may be of either visit.
    this.#edition = 0;
    this.#audioTrack = audioTrack;
    this.#subtitles.subtitled = this.#media.subtitled;
  }

  /** Only the last of several changes is told, since an earlier one would undo the visitor's later choices. */
  async #changeTracks(change) {
    const number = ++this.#trackChanges;
    await inTurn(async () => {
      try {
        if (!this.closed) await change();
      } finally {
        if (number === this.#trackChanges && this.#media)
          this.#on("tracks", { ...this.#subtitles, media: this.#media });
      }
    });
    this.#watch();
  }

  /** Asks for news until the server has nothing more to do. */
  async #watch() {
    this.#nudged = true;
    if (this.#watching) return;
    this.#watching = true;
    try {
      let busy = true;
      while (!this.closed && (busy || this.#nudged || this.#awaited)) {
        this.#nudged = false;
        const opening = this.#openings;
        const [news] = await Promise.allSettled([this.#nextNews()]);
        if (news.status === "rejected" || opening !== this.#openings) await inTurn(() => {}); // A request may be opening the video again.
        if (opening !== this.#openings) continue; // That was news of an ended visit.
        if (news.status === "rejected") throw news.reason;
        const { edition, playback, cues, search, exported, status } = news.value;
        this.#edition = edition;
        if (playback) this.#on("playback", playback);
        if (cues) this.#on("cues", cues);
        if (exported) this.#on("exported", exported);
        if (search) this.#hear(search);
        this.#on("status", { ...status, busy: status.busy || this.#awaited !== null });
        busy = status.busy || status.converted !== null || status.exporting !== null;
      }
    } catch (error) {
      const lost = "The connection to the server was lost: search again to carry on.";
      this.#hear({ ticket: this.#awaited, over: true });
      this.#on("error", error.kind === "VisitEnded" ? lost : error.message);
    }
    this.#watching = false;
  }

  async #nextNews() {
    const [news, models] = await Promise.all([nextNews("search", this.#edition), nextNews("models")]);
    return { ...news, status: { ...news.status, ...models.status } };
  }

  #hear({ ticket, answer = null, error = null, over }) {
    if (!ticket || ticket !== this.#awaited) return;
    if (over) this.#awaited = null;
    this.#on("answer", answer, over);
    if (error) this.#on("error", error);
  }
}
