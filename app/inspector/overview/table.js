// The table of cases. It sorts and filters them all, and draws one page.

import { make, setText } from "../../widgets/dom.js";
import { download } from "../../widgets/files.js";
import { kindBadge, spanBars } from "../drawing/marks.js";
import { count } from "./charts.js";

const PAGE = 13;

const score = (value) => (value === null ? "" : value.toFixed(2));
const length = ({ truth }) => truth && truth[1] - truth[0];
/** An absent query has one only to be sorted by. */
const iou = (one, value = one.iou) => (one.truth ? value : null);

export class Table {
  /** Every case that passes the filters, in order. */
  rows = [];
  #parts;
  #open;
  #data;
  #columns;
  #filters = [];
  #sort;
  #page = 0;
  #corrected = new Set();

  /** `open(case)` is called for a click on a row, if it is given. */
  constructor(parts, open) {
    this.#parts = parts;
    this.#open = open;
    parts.text.oninput = () => this.#select();
    parts.earlier.onclick = () => this.#turnTo(this.#page - 1);
    parts.later.onclick = () => this.#turnTo(this.#page + 1);
    parts.csv.onclick = () => download(this.#csv(), "cases.csv");
  }

  show(data) {
    this.#data = data;
    const query = (one) => [
      make(this.#open ? "button" : "span", { className: "query", dir: "auto", title: one.query }, one.query),
      make("small", {}, this.#note(one)),
    ];
    const lead = (one) => one.iou - one.rivalIou;
    this.#columns = [
      { name: "Query", key: (one) => one.query.toLowerCase(), cell: query },
      { name: "Kind", key: (one) => one.kind, cell: (one) => [kindBadge(one.kind)] },
      { name: "Where", key: (one) => one.position ?? Infinity, cell: (one) => [spanBars(one)] },
      {
        name: "Length",
        key: (one) => length(one) ?? 0,
        cell: (one) => [one.truth ? `${length(one).toFixed(1)} s` : "absent"],
      },
      data.rival
        ? { name: "Lead", key: lead, cell: (one) => [signed(lead(one), 2)] }
        : { name: "Score", key: (one) => one.confidence ?? -Infinity, cell: (one) => [score(one.confidence)] },
      { name: "Set IoU", key: (one) => one.set_iou ?? one.iou, cell: (one) => [score(one.set_iou)] },
      { name: "IoU", key: (one) => one.iou, cell: (one) => [score(iou(one))] },
    ];
    this.#sort = { column: this.#columns.at(-1), direction: 1 };
    const heading = (column) => make("button", { onclick: () => this.#sortBy(column) }, column.name);
    this.#parts.headings.replaceChildren(...this.#columns.map((column) => make("th", {}, heading(column))));
    this.#parts.rivalKey.hidden = !data.rival;
    this.#parts.text.value = "";
    this.filters = [];
  }

  set filters(tests) {
    this.#filters = tests;
    this.#select();
  }

  /** The qids that have a saved label. The rows stay, since one may have the focus or be under a click. */
  set corrected(qids) {
    this.#corrected = new Set(qids);
    for (const [place, row] of [...this.#parts.cases.children].entries()) {
      setText(row.querySelector("small"), this.#note(this.rows[this.#page * PAGE + place]));
    }
  }

  /** The other cases about this one's video, whatever the filters, in order of time. */
  siblingsOf(one) {
    const siblings = this.#data.cases.filter((other) => other.vid === one.vid && other !== one);
    return siblings.sort((a, b) => (a.position ?? 1) - (b.position ?? 1));
  }

  /** Turns to this case's page, and puts the keyboard there. */
  reveal(one) {
    const place = this.rows.indexOf(one);
    if (place < 0) return;
    this.#turnTo(Math.floor(place / PAGE));
    this.#parts.cases.children[place % PAGE].querySelector("button").focus();
  }

  #note({ qid, vid, type }) {
    return [this.#corrected.has(qid) && "✎ corrected", vid, type].filter(Boolean).join(" · ");
  }

  #sortBy(column) {
    this.#sort = { column, direction: column === this.#sort.column ? -this.#sort.direction : 1 };
    this.#select();
  }

  #select() {
    const words = this.#parts.text.value.toLowerCase().split(/\s+/).filter(Boolean);
    const mentions = (one) => words.every((word) => `${one.query} ${one.vid} ${one.qid}`.toLowerCase().includes(word));
    const { column, direction } = this.#sort;
    this.rows = this.#data.cases
      .filter((one) => this.#filters.every((test) => test(one)) && mentions(one))
      .map((one) => [column.key(one), one])
      // Among equals, the answer that the model was surest of comes first.
      .sort(
        ([a, first], [b, second]) =>
          direction * (Number(a > b) - Number(a < b)) || second.confidence - first.confidence,
      )
      .map(([, one]) => one);
    this.#columns.forEach((other, place) => {
      const order = direction > 0 ? "ascending" : "descending";
      this.#parts.headings.children[place].ariaSort = other === column ? order : null;
    });
    this.#turnTo(0);
  }

  #turnTo(page) {
    const { cases, shown, earlier, later } = this.#parts;
    const [first, last] = [page * PAGE, Math.min((page + 1) * PAGE, this.rows.length)];
    const row = (one) =>
      make(
        "tr",
        { onclick: () => this.#open?.(one) },
        ...this.#columns.map(({ cell }) => make("td", {}, ...cell(one))),
      );
    this.#page = page;
    cases.replaceChildren(...this.rows.slice(first, last).map(row));
    shown.textContent = last ? `${count(first + 1)}–${count(last)} of ${count(this.rows.length)}` : "No case fits";
    earlier.disabled = !page;
    later.disabled = last === this.rows.length;
  }

  #csv() {
    const fields = (one) => ({
      qid: one.qid,
      video: one.vid,
      query: one.query,
      type: one.type,
      start: one.truth?.[0],
      end: one.truth?.[1],
      predicted_start: one.predicted?.[0],
      predicted_end: one.predicted?.[1],
      score: one.confidence,
      iou: iou(one),
      kind: one.kind,
      ...(this.#data.rival && { other_iou: iou(one, one.rivalIou) }),
      set_iou: one.set_iou,
    });
    const lines = [Object.keys(fields(this.#data.cases[0])), ...this.rows.map((one) => Object.values(fields(one)))];
    // Excel needs the byte order mark to read UTF-8.
    return `\ufeff${lines.map((line) => line.map(csvCell).join(",")).join("\r\n")}\r\n`;
  }
}

export const signed = (value, digits) => `${value < 0 ? "−" : value > 0 ? "+" : ""}${Math.abs(value).toFixed(digits)}`;

/** An apostrophe keeps a spreadsheet from running text as a formula; also where it splits cells at semicolons. */
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'").replaceAll('"', '""')}"`;
}
