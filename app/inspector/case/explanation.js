// What the network itself computed: its curves, its maps and the weight of each word. explanation.py makes the data.
import { SCALE } from "../../player/timeline/heat.js";
import { make } from "../../widgets/dom.js";
import { Figure } from "../drawing/figure.js";
import { preciseSpan } from "../drawing/marks.js";
import { capitalized } from "../overview/charts.js";

// The player's timeline is inset by this much, so the two share one time axis.
const INSET = { l: 58, r: 18 };
const ROW_HEIGHT = 72;
const HEAT = [[12, 10, 18], ...SCALE].map((rgb, stop) => [stop / SCALE.length, `rgb(${rgb})`]);
const MARKERS = {
  truth: { symbol: "circle-open", size: 14, color: "#22c3e6", line: { width: 2.5 } },
  predicted: { symbol: "square-open", size: 14, color: "#fff", line: { width: 2 } },
};
const MAP_TITLES = {
  overlap: "Predicted overlap",
  moment: "Moment level",
  clip: "Clip level",
  fusion: "Fused",
  joint: "Start × end",
  truth: "True IoU",
};

/** `marks` has the `truth` and `predicted` lists of spans; `view()` gives the stretch of time to show. */
export function curvesFigure({ edges, curves }, marks, view) {
  // "visual start" is the visual branch's response. A bare "start" is the network's last word.
  const branched = Object.keys(curves).some((name) => name.includes(" "));
  const last = branched ? "blend" : "boundaries";
  const lines = Object.entries(curves).map(([name, y]) => {
    const [part, branch] = name.split(" ").reverse();
    const x = { start: edges.slice(0, -1), end: edges.slice(1) }[part];
    if (x) return { name, part, x, y, row: branch ?? last, shape: "linear" };
    // Any other value holds over its whole cell, and cells differ in length.
    return { name, part, x: edges, y: [...y, y.at(-1)], row: branch ?? name, shape: "hv" };
  });
  const rows = [...new Set(lines.map(({ row }) => row))].sort((a, b) => Number(a === "blend") - Number(b === "blend"));
  const axis = (row) => `y${rows.indexOf(row) ? rows.indexOf(row) + 1 : ""}`;
  const domain = (place) => [1 - (place + 1) / rows.length, 1 - (place + 0.22) / rows.length];
  const band = (span, color) => ({
    type: "rect",
    x0: span[0],
    x1: span[1],
    yref: "paper",
    y0: 0,
    y1: 1,
    fillcolor: color,
    opacity: 0.13,
    line: { width: 0 },
    layer: "below",
  });
  const caption = (row, place) => ({
    text: capitalized(row),
    xref: "paper",
    yref: "paper",
    x: 0,
    y: domain(place)[1],
    xanchor: "left",
    yanchor: "bottom",
    yshift: -3,
    showarrow: false,
  });
  const build = (colour) => ({
    data: lines.map(({ name, x, y, part, row, shape }) => ({
      name,
      x,
      y,
      yaxis: axis(row),
      mode: "lines",
      line: { color: colour(part) || colour("text"), width: 1.8, shape },
      hovertemplate: `${name} %{y:.3g} at %{x:.1f} s<extra></extra>`,
    })),
    layout: {
      height: ROW_HEIGHT * rows.length + 30,
      margin: { ...INSET, t: 2, b: 28, pad: 2 },
      xaxis: { range: view(), anchor: axis(rows.at(-1)), ticksuffix: " s" },
      ...Object.fromEntries(
        rows.map((row, place) => [
          axis(row).replace("y", "yaxis"),
          { domain: domain(place), nticks: 3, rangemode: "tozero", showgrid: true, tickfont: { size: 10 } },
        ]),
      ),
      annotations: rows.map(caption),
      shapes: Object.entries(marks).flatMap(([name, spans]) => spans.map((span) => band(span, colour(name)))),
    },
  });
  const figure = new Figure({ name: "curves", title: `What ${branched ? "PEARL" : "GMU"} computed over time`, build });
  const legend = ["start", "end", "truth", "predicted"].filter((name) => marks[name]?.length !== 0);
  const key = (name) => make("span", { className: name }, name === "truth" ? "True" : capitalized(name));
  figure.element.querySelector("h3").after(make("div", { className: "legend" }, ...legend.map(key)));
  return figure;
}

/** One figure for each map. `play(span)` hears of a click on a cell. */
export function mapFigures({ mapEdges: edges, maps }, marks, play) {
  /** @returns {[number, number]} */
  const spanOf = ([row, column]) => [edges[row], edges[column + 1]];
  const side = (text) => ({ title: { text, standoff: 6, font: { size: 11 } }, nticks: 6, ticklabelstandoff: 3 });
  const [first, last] = [edges[0], edges.at(-1)];
  const points = Object.entries(marks)
    .map(([name, spans]) => [name, spans.filter(([start, end]) => start < last && first < end)])
    .map(([name, spans]) => ({
      x: spans.map(([, end]) => end),
      y: spans.map(([start]) => start),
      mode: "markers",
      marker: MARKERS[name],
      hoverinfo: "skip",
      cliponaxis: false,
    }));
  return Object.entries(maps).map(([name, z]) => {
    const peak = z.flat().reduce((a, b) => Math.max(a, b), 0);
    const text = z.map((values, row) =>
      values.map((value, column) => (value === null ? "" : `${preciseSpan(spanOf([row, column]))}: ${value}`)),
    );
    const heat = { type: "heatmap", x: edges, y: edges, z, text, zmin: 0, zmax: peak || 1, colorscale: HEAT };
    return new Figure({
      name,
      title: MAP_TITLES[name] ?? capitalized(name),
      hint: `From 0 (dark) to ${peak.toPrecision(2)} (yellow)`,
      click: play && (({ pointIndex }) => play(spanOf(pointIndex))),
      build: (colour, width) => ({
        data: [{ ...heat, showscale: false, hoverongaps: false, hoverinfo: "text" }, ...structuredClone(points)],
        layout: {
          height: Math.min(width, 420) - 16,
          margin: { l: 52, r: 16, t: 8, b: 44, pad: 2 },
          plot_bgcolor: colour("well"),
          xaxis: { ...side("End, seconds"), range: [first, last] },
          yaxis: { ...side("Start, seconds"), range: [last, first] },
        },
      }),
    });
  });
}

/** The query's words, each tinted by how much the match over the answer falls without it. */
export function wordChips({ words }) {
  const most = Math.max(0.1, ...words.map(([, weight]) => Math.abs(weight)));
  return words.map(([word, weight]) => {
    const style = `--share: ${(55 * Math.abs(weight)) / most}%; --colour: var(--${weight < 0 ? "rival" : "predicted"})`;
    const amount = make("small", {}, (Math.round(weight * 100) / 100).toFixed(2).replace("-", "−"));
    return make("li", { style }, make("span", { dir: "auto" }, word), amount);
  });
}
