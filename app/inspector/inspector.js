// The Inspect tab: chooses the set and the evaluations, and moves between the overview and one case.
import { download } from "../widgets/files.js";
import "../widgets/error/error.js";
import { newSecret, onTheme, onTurnedTo } from "../bridge/bridge.js";
import { nextNews } from "../bridge/news.js";
import { preparingText } from "../search/status.js";
import { loadTemplate, make } from "../widgets/dom.js";
import { pressByKeys } from "../widgets/keys.js";
import { counted } from "../widgets/text.js";
import { CaseView } from "./case/case.js";
import { Dialog } from "./dialog.js";
import { count } from "./overview/charts.js";
import { Overview } from "./overview/overview.js";

const SHARED_STYLES = ["../widgets/base.css", "../search/search.css", "drawing/cards.css"];

const [fill, fillOverview] = await Promise.all([
  loadTemplate(import.meta.url, "inspector.html", ...SHARED_STYLES, "inspector.css"),
  loadTemplate(import.meta.url, "overview/overview.html", ...SHARED_STYLES, "overview/overview.css"),
  new Promise((onload, onerror) =>
    document.head.append(make("script", { src: "scrubless/plotly.js", onload, onerror })),
  ),
]);

export default function start({ element, call }) {
  const seated = call("sit", deskKey());
  new Inspector(element, (...request) => seated.then(() => call(...request)));
}

/** Lasts as long as the browser's tab, so that a reload finds the same set, evaluations and saved labels. */
function deskKey() {
  try {
    sessionStorage.scrublessDesk ??= newSecret();
    return sessionStorage.scrublessDesk;
  } catch {
    return newSecret(); // A frame in another site's page may be denied storage.
  }
}

class Inspector {
  #parts;
  #call;
  #overview;
  #caseView;
  #state = null;
  /** The evaluation on show and the one that it is compared with, if any, by their places in the state's `evaluations`. */
  #chosen = null;
  #drawn = null;
  #listed = null;
  #row = null;
  #ticket = 0;

  constructor(element, call) {
    this.#parts = fill(element.appendChild(make("div", {})));
    const parts = this.#parts;
    this.#call = call;
    this.#overview = new Overview(fillOverview(parts.overview), (row) => this.#openRow(row));
    this.#caseView = new CaseView(parts.case, call, (error) => this.#showError(error));
    this.#listenToSetBar();
    this.#listenToCaseBar();
    onTheme((dark) => parts.app.classList.toggle("dark", dark));
    if (!onTurnedTo("inspect", ({ name }) => this.#explainSearch(name))) this.#showOverview();
  }

  #listenToSetBar() {
    const parts = this.#parts;
    const dialog = new Dialog(parts, this.#call, (action) => {
      this.#chosen =
        action === "addEvaluation" && this.#chosen.length ? [this.#chosen[0], this.#state.evaluations.length] : [0];
      this.#drawn = null;
      this.#showOverview();
    });
    for (const action of ["openSet", "addEvaluation"]) parts[action].onclick = () => dialog.open(action, this.#state);
    parts.evaluationChoice.onchange = parts.rivalChoice.onchange = () => {
      this.#chosen = [...new Set([parts.evaluationChoice.value, parts.rivalChoice.value])].filter(Boolean).map(Number);
      this.#listed = null;
      this.#showOverview();
    };

    const showMenu = (open) => {
      parts.downloads.hidden = !open;
      parts.export.ariaExpanded = String(open);
    };
    parts.export.onclick = () => showMenu(parts.downloads.hidden);
    document.addEventListener("click", (event) => event.composedPath().includes(parts.export) || showMenu(false));
    const offer = (button, work) => (button.onclick = () => this.#attempt(work));
    offer(parts.report, async () => {
      this.#showTask("Writing the report…");
      download(await this.#call("report", ...this.#chosen).finally(() => this.#showTask(null)), "report/report.html");
    });
    offer(parts.predictions, async () =>
      download(await this.#call("predictions", this.#chosen[0]), "predictions.jsonl"),
    );
    offer(parts.savedLabels, () => this.#caseView.correction.download("set"));
    offer(parts.wholeSet, () => this.#caseView.correction.download("whole"));
  }

  #listenToCaseBar() {
    const { back, previous, next } = this.#parts;
    const step = (by) => this.#openRow(this.#overview.table.rows[this.#overview.table.rows.indexOf(this.#row) + by]);
    previous.onclick = () => step(-1);
    next.onclick = () => step(1);
    back.onclick = () => {
      const row = this.#row;
      this.#showOverview();
      this.#overview.table.reveal(row);
    };
    pressByKeys({ n: next, p: previous, escape: back });
  }

  /** Waits for the chosen evaluations, with their progress, and draws them unless they are drawn already. */
  #showOverview() {
    const ticket = this.#turnTo("overview");
    this.#caseView.close();
    return this.#attempt(async () => {
      for (let state = await this.#call("state"); ; state = (await nextNews("inspector")).status) {
        if (ticket !== this.#ticket) return;
        this.#showState(state);
        const place = state.evaluations.findIndex((evaluation) => !evaluation.ready);
        if (place < 0) break;
        const { name, done, error } = state.evaluations[place];
        if (error) return this.#drop(place, new Error(error));
        this.#parts.cancel.onclick = () => this.#drop(place, null);
        const preparing = state.preparing && preparingText(state.preparing);
        this.#showTask(
          preparing || `Evaluating ${name}: ${count(Math.round(done * state.queries))} of ${count(state.queries)}`,
          done,
        );
      }
      if (this.#chosen.length && String(this.#chosen) !== this.#drawn) {
        this.#showTask("Scoring…");
        const data = await this.#call("overview", ...this.#chosen);
        if (ticket !== this.#ticket) return;
        this.#overview.show(data);
        this.#drawn = String(this.#chosen);
      }
      this.#parts.overview.hidden = !this.#chosen.length;
      this.#showTask(null);
    }, ticket);
  }

  /** An evaluation that failed or was cancelled leaves the list. */
  async #drop(place, error) {
    this.#drawn = null;
    this.#turnTo("overview"); // Cancel goes at once: a second click would drop the next evaluation.
    await this.#attempt(() => this.#call("dropEvaluation", place));
    this.#chosen = this.#drawn = null;
    await this.#showOverview();
    if (error) this.#showError(error);
  }

  #showState(state) {
    const { setName, setSize, addEvaluation, openSet, report, predictions } = this.#parts;
    this.#state = state;
    this.#chosen ??= state.evaluations.slice(0, 2).map((_, place) => place);
    setName.textContent = state.set;
    setSize.textContent = `${counted(state.queries, "query", "queries")} about ${counted(state.videos, "video")}`;
    this.#showEvaluations(state.evaluations.map(({ name }) => name));
    addEvaluation.disabled = openSet.disabled = false;
    report.disabled = predictions.disabled = !state.evaluations.length;
    addEvaluation.textContent = state.evaluations.length ? "Compare…" : "Evaluate…";
    this.#overview.table.corrected = state.corrected;
  }

  #showEvaluations(names) {
    const { evaluationChoice, rivalChoice, rivalLabel } = this.#parts;
    const listed = JSON.stringify([names, this.#chosen]);
    if (listed === this.#listed) return; // The visitor may have one of the menus open.
    this.#listed = listed;
    const options = () => names.map((name, place) => make("option", { value: place }, name));
    evaluationChoice.replaceChildren(...options());
    rivalChoice.replaceChildren(make("option", { value: "" }, "nothing"), ...options());
    [evaluationChoice.value, rivalChoice.value = ""] = this.#chosen;
    rivalLabel.hidden = names.length < 2;
    evaluationChoice.parentNode.hidden = !names.length;
  }

  #openRow(row) {
    const { rows } = this.#overview.table;
    const [evaluation] = this.#chosen;
    const { name, model } = this.#state.evaluations[evaluation];
    // A look at a case that the filters leave out does not lose the place in the table.
    const listed = rows.includes(row);
    this.#turnTo("case", listed ? row : this.#row);
    const place = rows.indexOf(this.#row);
    const about = [listed && `Case ${count(place + 1)} of ${count(rows.length)}`, `qid ${row.qid}`, row.type, name];
    this.#showHeading(row.vid, about.filter(Boolean).join(" · "));
    this.#parts.previous.disabled = place === 0;
    this.#parts.next.disabled = place === rows.length - 1;
    const [siblings, openRow] = [this.#overview.table.siblingsOf(row), (other) => this.#openRow(other)];
    this.#caseView.open({
      request: ["openCase", evaluation, row.index],
      row,
      siblings,
      openRow,
      model,
      state: this.#state,
    });
  }

  #explainSearch(name) {
    const ticket = this.#turnTo("case");
    this.#showHeading(name, "Why the Search tab answered as it did");
    this.#attempt(async () => {
      const state = this.#state ?? (await this.#call("menu"));
      if (ticket === this.#ticket) await this.#caseView.open({ request: ["openSearch", name], state });
    }, ticket);
  }

  #turnTo(view, row = null) {
    const parts = this.#parts;
    if (view === "case" && parts.case.hidden) scrollTo(0, 0);
    this.#row = row;
    parts.setBar.hidden = view !== "overview";
    parts.caseBar.hidden = parts.case.hidden = view !== "case";
    parts.overview.hidden = view !== "overview" || String(this.#chosen) !== this.#drawn;
    parts.previous.hidden = parts.next.hidden = !row;
    this.#showTask(null);
    return ++this.#ticket;
  }

  #showHeading(name, about) {
    this.#parts.caseName.textContent = name;
    this.#parts.casePlace.textContent = about;
  }

  /** Only an evaluation has a fraction, and can be cancelled. */
  #showTask(text, fraction = null) {
    const { waiting, task, progress, cancel } = this.#parts;
    waiting.hidden = !text;
    task.textContent = text;
    progress.hidden = cancel.hidden = fraction === null;
    progress.value = fraction;
  }

  /** With a `ticket`, the error is shown only if the visitor has not moved on. */
  async #attempt(work, ticket = null) {
    this.#showError(null);
    try {
      await work();
    } catch (error) {
      if (ticket && ticket !== this.#ticket) return;
      this.#showTask(null);
      this.#showError(error);
    }
  }

  #showError(error) {
    this.#parts.error.message = error?.message ?? null;
  }
}
