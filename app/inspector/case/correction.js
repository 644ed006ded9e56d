// Saves the player's segment as a label for the query that was last run, or labels that query as absent.
import { download } from "../../widgets/files.js";
import { preciseSpan, spanList } from "../drawing/marks.js";

export class Correction {
  /** Where the visitor has dragged the segment in this case, if anywhere. */
  dragged = null;
  /** Whether there are labels that would be lost with this page. */
  atRisk = false;
  #parts;
  #call;
  #fail;
  #vid;
  #text;
  #local;

  constructor(parts, call, fail) {
    [this.#parts, this.#call, this.#fail] = [parts, call, fail];
    const { player, save, absent, unsave, labels } = parts;
    player.addEventListener("edit", ({ detail }) => {
      this.dragged = detail;
      this.showSegment();
    });
    player.addEventListener("choose", () => this.showSegment());
    save.onclick = () => this.#save([[player.segment.start, player.segment.end]]);
    absent.onclick = () => this.#save([]);
    unsave.onclick = () => this.#save(null);
    labels.onclick = () => this.download("case").catch(fail);
    addEventListener("beforeunload", (event) => this.atRisk && event.preventDefault());
  }

  open({ vid, saved }, text, local) {
    [this.#vid, this.#local, this.#text] = [vid, local, null];
    this.ask(text, saved);
  }

  /** A picture cannot be a label's query, so with no text there is nothing to save. */
  ask(text, saved) {
    if (text === this.#text) return; // What is shown is no older: a label may have been saved since.
    this.#text = text;
    this.#parts.correct.hidden = !text.trim();
    this.#showSaved(saved);
  }

  showSegment() {
    const { start, end } = this.#parts.player.segment;
    this.#parts.save.textContent = `Save ${preciseSpan([start, end])}`;
  }

  async download(which) {
    download(await this.#call("labels", which), "labels.jsonl");
    this.atRisk = false;
  }

  async #save(spans) {
    const [vid, text] = [this.#vid, this.#text];
    try {
      const { saved, path } = await this.#call("save", vid, text, spans);
      this.atRisk = !this.#local;
      if (vid === this.#vid && text === this.#text) this.#showSaved(saved, path);
    } catch (error) {
      this.#fail(error);
    }
  }

  #showSaved(saved, path) {
    const { savedText, unsave, labels } = this.#parts;
    const where = this.#local
      ? path
        ? ` in ${path}`
        : "."
      : ". Download it before you leave: this server keeps labels for some hours at most.";
    savedText.textContent = saved
      ? `Saved ${spanList(saved) || "as absent"}${where}`
      : "Drag the white segment's handles to the right place, and save it as a label.";
    unsave.hidden = labels.hidden = !saved;
  }
}
