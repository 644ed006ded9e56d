// What the library holds and, for its owner, the folders and their indexing.

import { nextNews } from "../bridge/news.js";
import { make } from "../widgets/dom.js";
import { counted, percent } from "../widgets/text.js";

export class Shelf {
  #parts;
  #call;
  #listed = null;
  #asked = null;
  #ticket = 0;
  #failing = false;
  busy = false;

  constructor(parts, call, isPublic) {
    [this.#parts, this.#call] = [parts, call];
    parts.shelf.hidden = isPublic;
    parts.adding.onsubmit = (event) => {
      event.preventDefault();
      this.#asked = parts.folder.value;
      this.#ask("index", this.#asked);
    };
    parts.stop.onclick = () => this.#ask("stop");
    // Each time that the tab comes into view, since the command line may have changed the library.
    new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.#refresh()).observe(parts.app);
  }

  async #ask(name, ...values) {
    this.#parts.problem.message = null;
    try {
      await this.#call(name, ...values);
      this.busy ||= name === "index";
      await this.#refresh();
    } catch (error) {
      this.#parts.problem.message = error.message;
    }
  }

  /** While a folder is being indexed, it goes on with the news. */
  async #refresh(contents = this.#call("contents")) {
    const ticket = ++this.#ticket;
    try {
      const { videos, seconds, folders, work, place } = await contents;
      if (ticket !== this.#ticket) return;
      if (this.#failing) this.#parts.problem.message = null;
      this.#failing = false;
      const length =
        seconds < 5400 ? counted(Math.ceil(seconds / 60), "minute") : counted(Math.round(seconds / 3600), "hour");
      this.#parts.promise.textContent = videos
        ? `Search ${counted(videos, "video")} at once, ${length} in all.`
        : folders
          ? "Index a folder of videos, then search them all at once."
          : "This library has no videos yet.";
      if (!folders) return;
      this.#parts.place.textContent = `Your videos stay where they are. The library is kept in ${place}`;
      this.#showWork(work);
      this.#showFolders(folders);
    } catch (error) {
      if (ticket !== this.#ticket) return;
      // It goes on through a dropped connection, and says so only once.
      if (!this.busy || !this.#failing) this.#parts.problem.message = error.message;
      this.#failing = true;
    }
    if (this.busy) this.#refresh(nextNews("library").then(({ status }) => status));
  }

  #showWork({ busy, task, fraction, summary, failures = [], error }) {
    const parts = this.#parts;
    if (error && this.busy) parts.problem.message = error;
    if (summary && this.busy && parts.folder.value === this.#asked) parts.folder.value = "";
    this.busy = parts.add.disabled = busy;
    parts.working.hidden = !busy;
    parts.task.textContent = fraction ? `${task}: ${percent(fraction)}` : `${task}…`;
    parts.progress.value = fraction ?? 0;
    parts.outcome.textContent = summary ?? "";
    parts.failures.replaceChildren(...failures.map((reason) => make("li", {}, reason)));
  }

  #showFolders(folders) {
    const listed = JSON.stringify([folders, this.busy]);
    if (listed === this.#listed) return; // Drawing them again would take the keyboard's focus.
    this.#listed = listed;
    const rows = folders.map(({ handle, path, videos }) => {
      const button = (text, onclick) =>
        make("button", { disabled: this.busy, ariaLabel: `${text} ${path}`, onclick }, text);
      const forget = () => confirm(`Take ${path} out of the library? Its files stay.`) && this.#ask("forget", handle);
      const about = make(
        "span",
        { title: path },
        path.split(/[/\\]/).at(-1) || path,
        make("small", {}, counted(videos, "video")),
      );
      return make(
        "li",
        { className: "folder" },
        about,
        button("Update", () => this.#ask("index", handle)),
        button("Forget", forget),
      );
    });
    this.#parts.folders.replaceChildren(...rows);
  }
}
