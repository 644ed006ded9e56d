// The overview's figures. A click on one picks a filter for the table: {name, label, test(case)}.
import { Figure, plain } from "../drawing/figure.js";

const HEIGHT = 196;
const TENTHS = Array.from({ length: 10 }, (_, tenth) => `${10 * tenth}–${10 * tenth + 10}`);

export const count = (number) => number.toLocaleString("en");
export const capitalized = (text) => text[0].toUpperCase() + text.slice(1);

/** `picked(name)` gives the key of what is picked in that figure, if anything. */
export function overviewFigures(data, pick, picked) {
  return [kinds(data), ...(data.blind ? momentFigures(data) : [])].map(
    ({ build, filter, ...heading }) =>
      new Figure({
        ...heading,
        build: (colour) => build(colour, picked(heading.name)),
        click: (point) => pick(heading.name, filter(point)),
      }),
  );
}

/** These leave out the absent queries, which have no position or length. */
function momentFigures(data) {
  const tenth = (share) => TENTHS[Math.floor((share ?? NaN) * 10)];
  const lengthsUsed = new Set(data.cases.flatMap((one) => [one.lengthGroup, one.predictedLengthGroup]));
  const used = data.lengths.map((name) => lengthsUsed.has(name));
  return [
    grid(data, {
      name: "positions",
      title: "Predicted against true position",
      hint: "A horizontal band is a positional bias.",
      unit: "% in",
      axis: "centre, % of the video",
      bins: TENTHS,
      ticks: { tickvals: [-0.5, 4.5, 9.5], ticktext: ["0", "50", "100"] },
      of: (one) => [tenth(one.position), tenth(one.predictedPosition)],
    }),
    bars(data, "lengthGroup", "IoU by the moment's length", (name) => `${name} s`),
    grid(data, {
      name: "lengths",
      title: "Predicted against true length",
      hint: "Above the diagonal is too long.",
      unit: " s long",
      axis: "length, seconds",
      bins: data.lengths.slice(used.indexOf(true), used.lastIndexOf(true) + 1),
      of: (one) => [one.lengthGroup, one.predictedLengthGroup],
    }),
    bars(data, "positionGroup", "IoU by the moment's position", (name) => `${name}% in`),
    ...(data.groups.typeGroup.length ? [bars(data, "typeGroup", "IoU by query type", (name) => name)] : []),
  ];
}

export const kindFilter = (kind) => ({ key: kind, label: capitalized(kind), test: (one) => one.kind === kind });

function kinds({ cases, kinds: meanings, successes }) {
  const tally = (kind) => ({ kind, total: cases.filter((one) => one.kind === kind).length });
  const tallies = Object.keys(meanings).map(tally);
  const failures = tallies.filter(({ kind }) => !successes.includes(kind)).sort((a, b) => b.total - a.total);
  const rows = [...tallies.filter(({ kind }) => successes.includes(kind)), ...failures];
  const wrong = failures.reduce((sum, { total }) => sum + total, 0);
  const most = Math.max(...rows.map(({ total }) => total));
  return {
    name: "kinds",
    title: "Answers by kind",
    hint: `${count(wrong)} of ${count(cases.length)} are wrong. Click any chart to filter.`,
    filter: ({ pointIndex }) => kindFilter(rows[pointIndex].kind),
    build: (colour, picked) => ({
      data: [
        {
          ...horizontal(
            rows.map(({ kind }) => kind),
            picked,
            rows.map(({ kind }) => colour(kind)),
          ),
          x: rows.map(({ total }) => total),
          text: rows.map(({ total }) =>
            total ? `${count(total)} · ${Math.round((100 * total) / cases.length)}%` : "0",
          ),
          textposition: "outside",
          hovertext: rows.map(({ kind }) => meanings[kind].replace(/(.{30,}?) /g, "$1<br>")),
        },
      ],
      layout: {
        ...rowLayout(rows.map(({ kind }) => capitalized(kind))),
        margin: { l: 116, r: 14, t: 0, b: 10 },
        xaxis: { visible: false, range: [0, 1.6 * most] },
      },
    }),
  };
}

function bars(data, name, title, label) {
  const rows = data.groups[name];
  const places = rows.map((_, place) => place);
  // The three figures share one scale.
  const values = Object.values(data.groups)
    .flat()
    .flatMap(({ interval, blind, rival = 0 }) => [interval[1], blind, rival]);
  const top = 20 * Math.ceil(Math.max(1, ...values) / 20);
  const mark = (series, marker) => ({
    x: rows.map((row) => row[series]),
    y: places,
    mode: "markers",
    marker,
    hoverinfo: "skip",
  });
  const hover = ({ count: total, mean, interval: [low, high], blind, rival }) =>
    [
      `${count(total)} queries`,
      `${plain(data.evaluation)}: ${mean.toFixed(1)} (${low.toFixed(1)}–${high.toFixed(1)})`,
      ...(data.rival ? [`${plain(data.rival.name)}: ${rival.toFixed(1)}`] : []),
      `Blind: ${blind.toFixed(1)}`,
    ].join("<br>");
  return {
    name,
    title,
    hint: `Mean and 95% interval; ○ blind${data.rival ? "; ◆ the other" : ""}.`,
    filter: ({ pointIndex }) => {
      const key = rows[pointIndex].name;
      return { key, label: label(key), test: (one) => one[name] === key };
    },
    build: (colour, picked) => ({
      data: [
        {
          ...horizontal(
            rows.map((row) => row.name),
            picked,
            colour("predicted"),
          ),
          x: rows.map(({ mean }) => mean),
          hovertext: rows.map(hover),
          error_x: {
            array: rows.map(({ mean, interval }) => interval[1] - mean),
            arrayminus: rows.map(({ mean, interval }) => mean - interval[0]),
            color: colour("text"),
            thickness: 1,
            width: 0,
          },
        },
        mark("blind", { size: 7, color: colour("surface"), line: { width: 1.2, color: colour("text") } }),
        ...(data.rival
          ? [
              mark("rival", {
                size: 9,
                symbol: "diamond",
                color: colour("rival"),
                line: { width: 1, color: colour("surface") },
              }),
            ]
          : []),
      ],
      layout: {
        ...rowLayout(rows.map((row) => `${plain(shortened(label(row.name)))} (${count(row.count)})`)),
        margin: { l: 116, r: 20, t: 0, b: 28 },
        xaxis: { range: [-0.03 * top, 1.03 * top], dtick: top / 4, showgrid: true },
      },
    }),
  };
}

const shortened = (text) => (text.length > 12 ? `${text.slice(0, 11)}…` : text);

function horizontal(keys, picked, color) {
  const opacity = keys.map((key) => (picked === undefined || key === picked ? 1 : 0.3));
  return {
    type: "bar",
    orientation: "h",
    y: keys.map((_, place) => place),
    width: Math.min(0.62, 0.11 * keys.length),
    marker: { color, opacity, cornerradius: 3 },
    hoverinfo: "text",
  };
}

function rowLayout(ticktext) {
  const tickvals = ticktext.map((_, place) => place);
  const range = [ticktext.length - 0.5, -0.5];
  return { height: HEIGHT, hovermode: "y", yaxis: { tickvals, ticktext, range, ticklabelstandoff: 6 } };
}

function grid({ cases }, { bins, of, unit, axis, ticks = null, name, title, hint }) {
  const z = bins.map(() => bins.map(() => null));
  for (const [truth, predicted] of cases.map(of)) {
    if (predicted) z[bins.indexOf(predicted)][bins.indexOf(truth)] += 1;
  }
  const describe = (row, column) => `True ${bins[column]}${unit}, predicted ${bins[row]}${unit}`;
  const [low, high] = [-0.5, bins.length - 0.5];
  const borders = { tickvals: bins.map((_, place) => place - 0.5), ticktext: bins.map((bin) => parseInt(bin, 10)) };
  const side = (text) => ({
    range: [low, high],
    ticklabelstandoff: 3,
    ...(ticks ?? borders),
    title: { text, standoff: 6, font: { size: 11 } },
  });
  const outline = ([row, column], color) => ({
    type: "rect",
    x0: column - 0.5,
    x1: column + 0.5,
    y0: row - 0.5,
    y1: row + 0.5,
    line: { color },
  });
  return {
    name,
    title,
    hint,
    filter: ({ pointIndex: [row, column] }) => ({
      key: `${row} ${column}`,
      label: describe(row, column),
      test: (one) => String(of(one)) === String([bins[column], bins[row]]),
    }),
    build: (colour, picked) => ({
      data: [
        {
          type: "heatmap",
          z,
          zmin: 0,
          colorscale: [
            [0, colour("few")],
            [1, colour("many")],
          ],
          showscale: false,
          xgap: 1.5,
          ygap: 1.5,
          hoverongaps: false,
          texttemplate: bins.length < TENTHS.length ? "%{z}" : "",
          textfont: { size: 10 },
          hoverinfo: "text",
          hovertext: z.map((counts, row) => counts.map((total, column) => `${describe(row, column)}: ${total}`)),
        },
      ],
      layout: {
        height: HEIGHT,
        margin: { l: 54, r: 20, t: 6, b: 44 },
        plot_bgcolor: colour("well"),
        xaxis: side(`True ${axis}`),
        yaxis: side("Predicted"),
        shapes: [
          {
            type: "line",
            x0: low,
            y0: low,
            x1: high,
            y1: high,
            line: { color: colour("quiet"), width: 1, dash: "dot" },
            opacity: 0.6,
          },
          ...(picked ? [outline(picked.split(" ").map(Number), colour("text"))] : []),
        ],
      },
    }),
  };
}
