// The Search tab: connects the visitor's actions, the session and the player.
import "../widgets/error/error.js";
import "../player/player.js";
import { onTurnedTo, turnTo } from "../bridge/bridge.js";
import { Sources } from "../player/sources.js";
import { loadTemplate, make } from "../widgets/dom.js";
import { download, onDropped, onPicked, sortFiles } from "../widgets/files.js";
import { QueryField, showModels } from "../widgets/query/query.js";
import { ExportBar } from "./export/bar.js";
import { newsListeners } from "./listeners.js";
import { Follower } from "./results/follower.js";
import { Results } from "./results/results.js";
import { Session } from "./session.js";
import { showProgress } from "./status.js";
import { Tracks } from "./tracks.js";

const STYLES = [
  "../widgets/base.css",
  "search.css",
  "../widgets/query/query.css",
  "../widgets/fields.css",
  "results/results.css",
];
const fill = await loadTemplate(import.meta.url, "search.html", ...STYLES);

const EXAMPLE = { token: "example", name: "example.mp4" };

export default function start(view) {
  new SearchTab(view);
}

class SearchTab {
  #parts;
  #player;
  #field;
  #follower;
  #results;
  #exportBar;
  #tracks;
  #call;
  #settings;
  #session = null;
  #sources = null;
  #query = null;

  constructor({ element, call, settings }) {
    this.#parts = fill(element.appendChild(make("div", {})));
    this.#player = this.#parts.player;
    this.#follower = new Follower(this.#player);
    this.#results = new Results(this.#parts, this.#player, ({ message }) => this.#showError(message));
    this.#call = call;
    this.#settings = settings;
    this.#parts.why.onclick = () => {
      this.#player.video.pause();
      turnTo("inspect", { name: this.#parts.name.textContent });
    };
    this.#player.addEventListener("fail", ({ detail }) => this.#showError(detail.message));
    this.#listenForQueries();
    this.#listenForTrimsAndTracks();
    this.#listenForFiles();
  }

  #listenForTrimsAndTracks() {
    this.#player.trim.nextFrame = (seconds, direction) => this.#session.read("step", seconds, direction);
    this.#exportBar = new ExportBar(this.#parts.exportBar, this.#player, {
      save: (...request) => this.#attempt((session) => session.ask("export", ...request)),
      cancel: () => this.#attempt((session) => session.ask("cancelExport")),
    });
    this.#tracks = new Tracks(this.#parts, {
      subtitles: (choice) => this.#changeWords((session) => session.setSubtitles(choice)),
      audio: (track) => this.#changeWords((session) => session.setAudioTrack(track)),
    });
  }

  #listenForQueries() {
    const { form, field, models, tips, pause } = this.#parts;
    this.#field = new QueryField(field, {
      label: "Describe the moment",
      placeholder: "Describe what is seen or said",
      search: (query) => this.#search(query),
      byFrame: async () => {
        const frame = await this.#player.captureFrame();
        if (frame) this.#search({ picture: new File([frame], "This frame.png") });
        else this.#showError("There is no frame on the screen yet: wait for the picture, then try again.");
      },
    });
    showModels(models, this.#settings.models, this.#settings.model);
    models.onchange = () => this.#query && form.requestSubmit();
    for (const button of tips.querySelectorAll("button"))
      button.onclick = () => this.#search({ text: button.textContent });
    pause.onclick = () =>
      this.#attempt(async (session) => {
        const resuming = pause.textContent === "Resume";
        await session.ask(resuming ? "resume" : "pause");
        if (resuming && !session.closed && !this.#player.answer?.final) this.#searchAgain();
      });
  }

  #listenForFiles() {
    const parts = this.#parts;
    parts.subtitleFile.accept = this.#settings.subtitleSuffixes;
    onDropped(parts.app, (files) => this.#take(files));
    onPicked(parts.videoFile, [parts.choose, parts.replace], (files) => this.#take(files));
    onPicked(parts.subtitleFile, [parts.addSubtitles], ([file]) => this.#addSubtitles(file));
    // A `token` of `SearchTab.offer`, and perhaps a `query`, {text} or {picture}, a `span` to play, and its `tour`.
    onTurnedTo("search", ({ token, name, query, span, tour = null }) => {
      this.#open({ token, name }, tour);
      if (query) this.#search(query, tour);
      else this.#field.show({});
      if (span) this.#follower.hold(span);
    });
    parts.example.onclick = () => {
      this.#open(EXAMPLE);
      parts.tips.querySelector("button").click();
    };
    parts.transcript.onclick = () =>
      this.#attempt(async (session) => {
        const name = parts.name.textContent.replace(/(\.[^.]*)?$/, ".srt");
        download(await session.ask("transcript"), name);
      });
  }

  #take(files) {
    const { videos, subtitles, pictures } = sortFiles(files, this.#settings.subtitleSuffixes);
    if ([videos, subtitles, pictures].some(({ length }) => length > 1)) {
      return this.#showError("The page takes one video, one subtitle file and one picture at a time: choose fewer.");
    }
    if (videos.length) this.#open(videos[0]);
    if (!this.#session) return this.#showError(`${files[0].name} is not a video: add the video first.`);
    if (subtitles.length) this.#addSubtitles(subtitles[0]);
    if (pictures.length) this.#search({ picture: pictures[0] });
  }

  /** Every video comes in here: a File, or the `token` and `name` of one that lies on the server. */
  async #open(file, tour = null) {
    const { app, name } = this.#parts;
    const own = file.token ? null : file;
    this.#results.stepper.tour = tour;
    this.#close();
    this.#sources = new Sources(this.#player, own, () => this.#attempt((session) => session.ask("transcode")));
    name.textContent = name.title = file.name;
    app.className = file === EXAMPLE ? "open example" : "open";
    showProgress(this.#parts, "Opening…");
    // A touch screen's keyboard would cover the video, and a tour's keys would be typed into the field.
    if (!tour && matchMedia("(hover: hover)").matches) this.#field.select();
    const news = newsListeners({
      parts: this.#parts,
      sources: this.#sources,
      exportBar: this.#exportBar,
      tracks: this.#tracks,
    });
    this.#session = new Session(this.#call, { ...news, answer: (...heard) => this.#showAnswer(...heard) });
    const session = this.#session;
    try {
      await session.open(file);
    } catch (error) {
      if (session.closed) return;
      this.#close();
      this.#showError(error.message);
    }
  }

  #close() {
    this.#session?.close();
    this.#sources?.close();
    this.#session = this.#sources = this.#query = null;
    this.#exportBar.media = null;
    this.#tracks.close();
    this.#results.show("empty");
    this.#field.clearPicture();
    this.#showError(null);
    this.#parts.app.className = "";
    this.#parts.transcript.hidden = true;
  }

  #search(query, tour = null) {
    this.#results.stepper.tour = tour;
    this.#query = query;
    this.#field.show(query);
    this.#searchAgain();
  }

  /** Leaves the field alone: the visitor may be typing the next query. */
  #searchAgain() {
    if (!this.#query) return;
    this.#showError(null);
    this.#results.show("searching");
    this.#follower.restart();
    this.#session.search(this.#query, this.#parts.form.elements.model.value);
  }

  #showAnswer(answer, over) {
    const session = this.#session;
    if (answer) this.#follower.show(answer);
    else this.#player.answer = null;
    this.#player.locate = answer && this.#sources.hasPicture ? (seconds) => session.read("locate", seconds) : null;
    this.#results.show(
      !answer ? "empty" : over ? "done" : answer.check === "pending" ? "checking" : "improving",
      answer,
    );
  }

  #addSubtitles(file) {
    this.#changeWords((session) => session.setSubtitles({ file, track: null, shift: 0 }));
  }

  #changeWords(change) {
    this.#attempt(async (session) => {
      await change(session);
      if (!session.closed) this.#searchAgain();
    });
  }

  async #attempt(work) {
    const session = this.#session;
    this.#showError(null);
    try {
      await work(session);
    } catch (error) {
      if (session.closed) return;
      this.#showError(error.message);
      this.#exportBar.progress = null;
    }
  }

  #showError(message) {
    this.#parts.error.message = message;
  }
}
