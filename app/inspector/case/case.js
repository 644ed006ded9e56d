// One case: the player with the true and the predicted segment, and under it what the model computed.
import { showModels } from "../../widgets/query/query.js";
import "../../player/player.js";
import { whilePreparing } from "../../search/status.js";
import { loadTemplate, setText } from "../../widgets/dom.js";
import { turns } from "../../widgets/turns.js";
import { marksOf } from "../drawing/marks.js";
import { Correction } from "./correction.js";
import { curvesFigure, mapFigures, wordChips } from "./explanation.js";
import { Playback } from "./playback.js";
import { asSpan, showSiblings, showSubtitles, showVerdict } from "./verdict.js";

const fill = await loadTemplate(
  import.meta.url,
  "case.html",
  "../../widgets/base.css",
  "../../search/search.css",
  "../../widgets/query/query.css",
  "../drawing/cards.css",
  "case.css",
);

const ASKING = "Asking the model…";

export class CaseView {
  correction;
  #host;
  #parts;
  #player;
  #playback;
  #call;
  #fail;
  #case = null;
  #curves = null;
  #view = null;
  #ticket = 0;
  /** A label is saved to the case that is open on the server, so opening and saving wait for each other. */
  #inTurn = turns();
  /** What the visitor has done while the model was being asked, which its answer does not undo. */
  #meanwhile = {};

  /** `fail(error)` shows an error, or with null takes it away. */
  constructor(host, call, fail) {
    this.#parts = fill(host);
    this.#player = this.#parts.player;
    this.#player.editable = true;
    this.#playback = new Playback(this.#player, call);
    this.correction = new Correction(this.#parts, (...request) => this.#inTurn(() => call(...request)), fail);
    [this.#host, this.#call, this.#fail] = [host, call, fail];
    this.#parts.models.onchange = () => this.#explain({ live: true });
    this.#parts.form.onsubmit = (event) => {
      event.preventDefault();
      this.#explain({ live: true });
    };
    this.#player.addEventListener("fail", ({ detail }) => fail(detail));
    this.#player.addEventListener("steer", () => (this.#meanwhile.steered = true));
    this.#player.addEventListener("choose", () => (this.#meanwhile = { steered: true, picked: this.#player.segment }));
    this.#player.addEventListener("edit", () => (this.#meanwhile.picked = null));
    this.#player.addEventListener("view", ({ detail }) => {
      this.#view = [detail.start, detail.end];
      this.#curves?.draw();
    });
  }

  /** `request` is the call that opens the case on the server. `row` is its line of the table, if it has one,
   * and `siblings` are the other lines about its video, which `openRow` opens.
   * `model` is the one that gave the answer: with none, the answer came from a file, and stays on show. */
  async open({ request, row = null, siblings = [], openRow, model, state }) {
    const ticket = this.#begin();
    this.#host.inert = true; // What is on show is still the last case.
    let details;
    try {
      // Only the latest: a key that is held down must not open every video on the way.
      details = await this.#inTurn(() => ticket === this.#ticket && this.#call(...request));
    } catch (error) {
      if (ticket === this.#ticket) this.#fail(error);
      details = row && { ...row, cues: [], saved: null, unopened: true };
    }
    // The server has left the video that was playing, even if this case is no longer wanted.
    if (details && details.vid !== this.#case?.vid) this.#playback.close();
    if (ticket !== this.#ticket || !details) return;
    this.#host.inert = false;
    this.#case = { ...details, duration: details.duration ?? row.duration, kinds: state.kinds };
    this.#showCase(row, state, details.model ?? model ?? state.model);
    showSiblings(this.#parts, siblings, openRow);
    if (details.searchable) await this.#explain({ live: Boolean(model) || !row });
    else
      this.#finish(details.unopened ? "" : "Open this set with its videos or features to see what a model computes.");
  }

  close() {
    this.#begin();
    this.#playback.close();
  }

  #begin() {
    this.#fail(null);
    this.#meanwhile = {};
    this.#parts.stage.dataset.state = "working";
    this.#parts.working.textContent = ASKING;
    return ++this.#ticket;
  }

  #finish(note) {
    this.#parts.stage.dataset.state = "done";
    this.#parts.working.textContent = note;
  }

  #showCase(row, state, model) {
    const { query, run, models } = this.#parts;
    const { answer = { found: false, moments: [], lanes: {} }, searchable, cues } = this.#case;
    query.value = this.#case.query;
    query.readOnly = run.hidden = models.hidden = !searchable;
    showModels(models, state.models, model);
    this.#playback.open(this.#case, Boolean(row));
    this.#player.cues = cues;
    this.correction.dragged = null;
    this.#showExplanation(null);
    this.#showAnswer(
      { answer, outcome: row, windows: row?.windows ?? [], matches: row?.matches ?? [] },
      this.#case.query,
    );
    this.correction.open(this.#case, this.#case.query, state.local);
  }

  /** If `live`, the model's answer takes the place of the one on show. */
  async #explain({ live }) {
    const ticket = this.#begin();
    const { query, form } = this.#parts;
    const text = query.value;
    try {
      const explanation = await whilePreparing(
        this.#call("explain", text, form.elements.model.value),
        (note) => ticket === this.#ticket && setText(this.#parts.working, note || ASKING),
      );
      if (ticket !== this.#ticket) return;
      if (!this.#case.playable) this.#player.describe({ duration: explanation.duration, hasPicture: false });
      this.#player.cues = this.#case.cues = explanation.cues;
      if (live) this.#showAnswer(explanation, text);
      this.correction.ask(text, explanation.saved);
      this.#showExplanation(explanation);
      this.#finish(
        live ? "" : `The player shows the file's answer, and the figures show ${explanation.answer.model}'s.`,
      );
    } catch (error) {
      if (ticket !== this.#ticket) return;
      this.#showExplanation(null);
      this.#finish(error.message);
    }
  }

  #showAnswer({ answer, outcome, windows, matches }, text) {
    const player = this.#player;
    const [best] = answer.moments;
    const predicted = best ? [best.start, best.end] : null;
    const truth = outcome?.truth ?? null;
    const { steered, picked } = this.#meanwhile;
    const own = picked ?? this.correction.dragged;
    player.show(answer, own ?? best ?? asSpan(truth) ?? { start: 0, end: this.#case.duration });
    player.truths = windows.map(asSpan);
    player.locate = this.#case.hasPicture ? (seconds) => this.#call("locate", text, seconds) : null;
    if (best && !own && !steered && player.video.paused) player.video.currentTime = (best.start + best.end) / 2;
    showVerdict(this.#parts, this.#case, { answer, outcome, windows, matches, predicted });
    showSubtitles(this.#parts, this.#case.cues, marksOf({ windows, matches, predicted }));
    this.correction.showSegment();
  }

  #showExplanation(explanation) {
    const { curves, maps, mapPanel, words, wordPanel } = this.#parts;
    mapPanel.hidden = !explanation;
    wordPanel.hidden = !explanation?.words.length;
    this.#curves = null;
    if (!explanation) return curves.replaceChildren();
    const [best] = explanation.answer.moments;
    const marks = marksOf({ ...explanation, predicted: best && [best.start, best.end] });
    const play = (span) => {
      this.#player.segment = asSpan(span);
      this.#player.playSpan(asSpan(span));
      this.#player.scrollIntoView({ block: "nearest", behavior: "smooth" });
      this.correction.showSegment();
    };
    this.#curves = curvesFigure(explanation, marks, () => [...this.#view]);
    curves.replaceChildren(this.#curves.element);
    maps.replaceChildren(...mapFigures(explanation, marks, play).map(({ element }) => element));
    words.replaceChildren(...wordChips(explanation));
  }
}
