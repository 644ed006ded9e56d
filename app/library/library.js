// The Library tab: one search over many videos. A chosen moment opens on the Search tab.

import { turnTo } from "../bridge/bridge.js";
import { onDropped } from "../widgets/files.js";
import { QueryField } from "../widgets/query/query.js";
import "../widgets/error/error.js";
import { whilePreparing } from "../search/status.js";
import { upload } from "../server/upload.js";
import { loadTemplate, make } from "../widgets/dom.js";
import { Grid } from "./grid.js";
import { Shelf } from "./shelf.js";
import { Tour } from "./tour.js";

const styles = [
  "../widgets/base.css",
  "../search/search.css",
  "../widgets/query/query.css",
  "../search/results/results.css",
  "library.css",
];
const fill = await loadTemplate(import.meta.url, "library.html", ...styles);

export default function start(view) {
  new LibraryTab(view);
}

class LibraryTab {
  #parts;
  #call;
  #grid;
  #shelf;
  #field;
  #tour = null;
  #searching = new AbortController();

  constructor({ element, call, settings }) {
    this.#parts = fill(element.appendChild(make("div", {})));
    const parts = this.#parts;
    this.#call = call;
    this.#grid = new Grid(parts, call, (...wish) => this.#watch(...wish));
    this.#shelf = new Shelf(parts, call, settings.public);
    this.#field = new QueryField(parts.field, {
      label: "Search all the videos",
      placeholder: "Describe what is seen or said, in any of the videos",
      search: (query) => this.#search(query),
    });
    onDropped(parts.app, ([picture]) => this.#search({ picture }));
  }

  async #search(query) {
    this.#searching.abort();
    this.#searching = new AbortController();
    const { signal } = this.#searching;
    this.#parts.problem.message = null;
    try {
      if (query.picture && !query.picture.type.startsWith("image/")) {
        throw new Error(`${query.picture.name} is not a picture: choose a JPEG or PNG file.`);
      }
      this.#field.show(query);
      this.#grid.wait();
      const wanted = query.picture ? { picture: query.picture.token ?? (await upload(query.picture, signal)) } : query;
      const answer = await whilePreparing(
        this.#call("search", wanted),
        (note) => signal.aborted || this.#grid.wait(note),
      );
      if (!signal.aborted) this.#grid.show(answer, query, signal, this.#shelf.busy);
    } catch (error) {
      if (signal.aborted) return;
      this.#grid.clear();
      this.#parts.problem.message = error.message;
    }
  }

  /** `begin(tour)` says where to start. If the visitor leaves this tab meanwhile, nothing is opened. */
  async #watch(moments, query, begin) {
    let begun = false;
    const show = ({ name, start, end }, token) => {
      if (!begun && !this.#parts.app.offsetParent) return;
      begun = true;
      turnTo("search", { token, name, query, span: { start, end }, tour: tour.count > 1 ? tour : null });
    };
    const tour = new Tour(moments, ({ video }) => this.#call("offer", video), show);
    this.#tour?.stop();
    this.#tour = tour;
    await begin(tour).catch(({ message }) => (this.#parts.problem.message = message));
  }
}
