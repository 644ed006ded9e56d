// A titled Plotly figure that follows the theme and its box, and saves itself as PNG or SVG.
import { make } from "../../widgets/dom.js";

// No mode bar: it holds a button that sends the figure to Plotly's cloud.
const CONFIG = { displayModeBar: false, showTips: false, doubleClick: false };
const TITLE_HEIGHT = 44;

/** Plotly reads tags and entities in its labels. */
export const plain = (text) => text.replace(/[&<>]/g, (mark) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[mark]);

export const colourOf = (kind) => `var(--${kind.replaceAll(" ", "-")})`;

export class Figure {
  element;
  /** @type {HTMLDivElement & Partial<PlotlyElement>} */
  #plot = make("div", { className: "plot" });
  #title;
  #build;
  #click;
  #drawn = null;

  /** `build(colour, width)` gives Plotly's `data` and `layout`, where `colour(name)` reads a CSS variable.
   * `click(point)` hears of clicks on the data. */
  constructor({ name, title, hint = "", build, click = null }) {
    [this.#title, this.#build, this.#click] = [title, build, click];
    const saves = ["png", "svg"].map((format) =>
      make(
        "button",
        { ariaLabel: `Save ${title} as ${format}`, onclick: () => this.#save(format) },
        format.toUpperCase(),
      ),
    );
    const header = make(
      "header",
      {},
      make("h3", {}, title),
      make("div", { className: "saves" }, ...saves),
      make("p", {}, hint),
    );
    this.element = make("figure", { className: "panel", ariaLabel: title }, header, this.#plot);
    this.element.dataset.name = name;
    // The sentinel's width is set by the theme, so a change of theme is a change of size too.
    const sentinel = this.element.appendChild(make("i", { className: "sentinel" }));
    const observer = new ResizeObserver(() => this.#look() !== this.#drawn && this.draw());
    for (const watched of [this.#plot, sentinel]) observer.observe(watched);
  }

  draw() {
    if (!this.#plot.clientWidth) return;
    if (this.#drawn === null && this.#click) queueMicrotask(() => this.#listen());
    this.#drawn = this.#look();
    Plotly.react(this.#plot, { ...this.#figure(this.#plot.clientWidth), config: CONFIG });
    this.#plot.style.height = `${this.#plot.layout.height}px`;
  }

  #listen() {
    this.#plot.classList.add("clickable");
    this.#plot.on("plotly_click", ({ points }) => this.#click(points[0]));
  }

  #look() {
    return `${this.#plot.clientWidth} ${this.#colour("text")}`;
  }

  #colour = (name) =>
    getComputedStyle(this.element)
      .getPropertyValue(`--${name.replaceAll(" ", "-")}`)
      .trim();

  #figure(width) {
    const colour = this.#colour;
    const { data, layout } = this.#build(colour, width);
    const font = { family: getComputedStyle(this.element).fontFamily, size: 11, color: colour("quiet") };
    const axis = { fixedrange: true, zeroline: false, showgrid: false, gridcolor: colour("line"), ticks: "" };
    for (const name of new Set(["xaxis", "yaxis", ...Object.keys(layout).filter((key) => /^[xy]axis/.test(key))])) {
      layout[name] = { ...axis, ...layout[name] };
    }
    const hoverlabel = {
      bgcolor: colour("text"),
      bordercolor: colour("text"),
      font: { ...font, color: colour("surface") },
    };
    const backgrounds = { paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)" };
    return { data, layout: { width, font, hoverlabel, showlegend: false, dragmode: false, ...backgrounds, ...layout } };
  }

  #save(format) {
    const { data, layout } = this.#figure(Math.max(this.#plot.clientWidth, 480));
    layout.title = {
      text: plain(this.#title),
      font: { size: 14, color: this.#colour("text") },
      y: 1,
      pad: { t: 16 },
      yanchor: "top",
    };
    layout.paper_bgcolor = this.#colour("surface");
    layout.margin.t += TITLE_HEIGHT;
    const size = { width: layout.width, height: layout.height + TITLE_HEIGHT, scale: format === "png" ? 3 : 1 };
    Plotly.downloadImage(
      { data, layout },
      { format, filename: this.#title.toLowerCase().replace(/\W+/g, "-"), ...size },
    );
  }
}
