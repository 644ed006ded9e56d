// An evaluation at a glance: its measures, its figures, and the table that they filter. overview.py makes the data.
import { make } from "../../widgets/dom.js";
import { count, overviewFigures } from "./charts.js";
import { signed, Table } from "./table.js";

const TITLES = {
  "set IoU": "Set IoU",
  "found present": "Found, present",
  "found absent": "Found, absent",
  "found absent_near": "Found, absent_near",
  "sure and wrong": "Sure and wrong",
};

export class Overview {
  table;
  #parts;
  #figures = [];
  /** At most one for each figure, by its name. */
  #filters = new Map();

  constructor(parts, open) {
    this.#parts = parts;
    this.table = new Table(parts, open);
  }

  show(data) {
    const { tiles, method, notes, figures } = this.#parts;
    const [start, end] = data.blind?.span.map((share) => Math.round(100 * share)) ?? [];
    for (const [index, one] of data.cases.entries()) one.index = index;
    tiles.replaceChildren(...data.headlines.map((name) => tile(name, data)));
    method.textContent =
      `In percent, with 95% intervals over ${data.drawnOver}.` +
      (data.blind ? ` Blind: the best fixed answer for these labels, from ${start}% to ${end}% of every video.` : "") +
      (data.rival ? ` A win is a lead of ${data.rival.margin} or more in IoU.` : "");
    notes.replaceChildren(...data.notes.map((note) => make("li", {}, note)));
    this.#figures = overviewFigures(
      data,
      (...pick) => this.#pick(...pick),
      (name) => this.#filters.get(name)?.key,
    );
    figures.replaceChildren(...this.#figures.map(({ element }) => element));
    this.#showWins(data);
    this.#filters.clear();
    this.table.show(data);
    this.#showFilters();
  }

  /** Picking the same thing again lets it go. */
  #pick(name, filter) {
    if (this.#filters.get(name)?.key === filter.key) this.#filters.delete(name);
    else this.#filters.set(name, filter);
    this.table.filters = [...this.#filters.values()].map(({ test }) => test);
    this.#figures.find(({ element }) => element.dataset.name === name)?.draw();
    this.#showFilters();
  }

  #showFilters() {
    const chip = ([name, filter]) =>
      make(
        "button",
        { ariaLabel: `Remove the filter ${filter.label}`, onclick: () => this.#pick(name, filter) },
        filter.label,
      );
    this.#parts.chips.replaceChildren(...[...this.#filters].map(chip));
    for (const button of this.#parts.wins.children) {
      button.ariaPressed = String(button.value === this.#filters.get("wins")?.key);
    }
  }

  #showWins({ evaluation, rival, cases }) {
    const labels = rival
      ? { evaluation: `${evaluation} wins`, neither: "About equal", rival: `${rival.name} wins` }
      : {};
    const buttons = Object.entries(labels).map(([key, label]) => {
      const test = (one) => one.winner === key;
      const total = cases.filter(test).length;
      const onclick = () => this.#pick("wins", { key, label, test });
      const parts = [make("span", {}, label), make("strong", {}, count(total))];
      return make("button", { value: key, style: `flex-grow: ${total}`, onclick }, ...parts);
    });
    this.#parts.wins.replaceChildren(...buttons);
  }
}

function tile(name, { scores, blind, rival, lowerIsBetter }) {
  const [low, high] = scores.intervals[name];
  const [baseline, lower, total] = [blind?.scores[name], lowerIsBetter.includes(name), scores.counts[name]];
  const place = `--value: ${scores[name]}%; --low: ${low}%; --high: ${high}%; --blind: ${baseline ?? 0}%`;
  const element = make(
    "div",
    { className: "tile panel" },
    make("h3", {}, TITLES[name] ?? name),
    make(
      "p",
      {},
      make("strong", {}, scores[name].toFixed(1)),
      make("span", { className: "range" }, `${low.toFixed(1)}–${high.toFixed(1)}`),
    ),
    make("div", { className: "gauge", style: place }, make("i", { hidden: baseline === undefined })),
    baseline === undefined
      ? make("p", {}, `Of ${count(total)} ${total === 1 ? "query" : "queries"}${lower ? "; lower is better" : ""}`)
      : make("p", { className: "blind" }, `Blind ${baseline.toFixed(1)}`),
  );
  if (rival && rival.scores[name] !== null) element.append(difference(name, rival, lower));
  return element;
}

/** The paired difference, where there is one. It is coloured only if its interval leaves out zero. */
function difference(name, { name: rival, scores, difference }, lowerIsBetter) {
  const against = make("span", {}, `against ${scores[name].toFixed(1)}, ${rival}`);
  if (difference[name] === null) return make("p", { className: "difference" }, against);
  const [low, high] = difference.intervals[name];
  const [more, less] = lowerIsBetter ? ["worse", "better"] : ["better", "worse"];
  const className = `difference ${low > 0 ? more : high < 0 ? less : ""}`;
  const lead = [make("b", {}, signed(difference[name], 1)), ` (${signed(low, 1)} to ${signed(high, 1)})`];
  return make("p", { className }, make("span", {}, ...lead), against);
}
