// Draws a report from the data that report.py put in it.
import { make, partsOf } from "../../widgets/dom.js";
import { curvesFigure, mapFigures, wordChips } from "../case/explanation.js";
import { filmstrip, kindBadge, marksOf, spanBars } from "../drawing/marks.js";
import { count } from "../overview/charts.js";
import { Overview } from "../overview/overview.js";

const parts = partsOf(document);
const { overview, worst } = JSON.parse(parts.data.textContent);
const { evaluation, rival, scores } = overview;

parts.title.textContent = document.title = `${evaluation}${rival ? ` against ${rival.name}` : ""} on ${overview.set}`;
parts.size.textContent = `Queries: ${count(scores.queries)}. Videos: ${count(overview.videos)}. Made with Scrubless.`;
new Overview(parts).show(overview);
parts.worst.append(...worst.map(worstCase));
parts.worst.hidden = !worst.length;

function worstCase({ index, explanation, ...evidence }) {
  const one = overview.cases[index];
  const marks = marksOf(one);
  const strip = (className, name) => {
    const { frames = [], cues = [] } = evidence[className] ?? {};
    const pictures = frames.map((src, place) => make("img", { src, alt: `${name} segment, frame ${place + 1}` }));
    return one[className] ? [filmstrip({ className, name, span: one[className], frames: pictures, cues })] : [];
  };
  const overlap = one.truth && `IoU ${one.iou.toFixed(2)} · set IoU ${one.set_iou.toFixed(2)}`;
  const about = [overlap, one.vid, `qid ${one.qid}`, one.type].filter(Boolean).join(" · ");
  const article = make(
    "article",
    { className: "panel" },
    make("header", {}, make("h3", { dir: "auto" }, one.query), kindBadge(one.kind), make("p", {}, about)),
    spanBars(one),
    make("div", { className: "strips" }, ...strip("truth", "True"), ...strip("predicted", "Predicted")),
  );
  if (explanation) {
    const maps = mapFigures(explanation, marks).map(({ element }) => element);
    const curves = curvesFigure(explanation, marks, () => [0, one.duration]).element;
    const words = make("ul", { className: "words", ariaLabel: "Which words mattered" }, ...wordChips(explanation));
    const summary = make("summary", {}, "What the model computed");
    article.append(make("details", {}, summary, words, curves, make("div", { className: "maps" }, ...maps)));
  }
  return article;
}
