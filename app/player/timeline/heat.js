// Paints scores from 0 to 1 on canvases.
import { clamp } from "../time.js";

// Stops from matplotlib's "inferno" (CC0). It only ever gets lighter, so it reads without colour vision.
export const SCALE = [
  [50, 10, 94],
  [106, 23, 110],
  [168, 46, 95],
  [221, 81, 58],
  [249, 142, 9],
  [246, 215, 70],
];
const STRIP_HEIGHT = 8;

function colour(score, opacity = 1) {
  const place = clamp(score, 0, 1) * (SCALE.length - 1);
  const [low, high] = [SCALE[Math.floor(place)], SCALE[Math.ceil(place)]];
  const mixed = low.map((channel, i) => Math.round(channel + (high[i] - channel) * (place % 1)));
  return `rgb(${mixed.join(" ")} / ${opacity})`;
}

/** One score for each column of pixels. Where a column holds many steps the best is kept, so no peak is lost. */
function columns({ step, scores }, { start, end }, width) {
  const at = (index) => scores[clamp(index, 0, scores.length - 1)];
  const stepsEach = (end - start) / step / width;
  return Array.from({ length: width }, (_, x) => {
    const left = start / step + x * stepsEach;
    if (stepsEach >= 1) return Math.max(at(Math.floor(left)), ...scores.slice(left, Math.ceil(left + stepsEach)));
    const place = left + stepsEach / 2 - 0.5;
    const before = Math.floor(place);
    const eased = (1 - Math.cos(Math.PI * (place - before))) / 2;
    return at(before) + (at(before + 1) - at(before)) * eased;
  });
}

/** Paints a strip of colour along the canvas's foot and, in any room above it, a ridge as high as the score. */
export function paintHeat(canvas, heat, view) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  const width = canvas.width;
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const height = canvas.height;
  if (!heat || !width) return;
  const scores = columns(heat, view, width);
  const context = canvas.getContext("2d");
  const foot = Math.max(0, height - Math.round(STRIP_HEIGHT * devicePixelRatio));
  scores.forEach((score, x) => {
    context.fillStyle = colour(score);
    context.fillRect(x, foot, 1, height);
  });

  const flame = context.createLinearGradient(0, foot, 0, 0);
  for (const i of SCALE.keys()) flame.addColorStop(i / (SCALE.length - 1), colour(0.2 + i * 0.16, 0.75 + i * 0.05));
  context.fillStyle = flame;
  context.moveTo(0, foot);
  for (const [x, score] of scores.entries()) context.lineTo(x + 0.5, foot * (1 - score));
  context.lineTo(width, foot);
  context.fill();
}

/** Lays a square grid of scores over a picture of the given shape: matches glow and the rest is dimmed. */
export function paintGrid(canvas, grid, aspect) {
  const cells = new OffscreenCanvas(grid.length, grid.length).getContext("2d");
  for (const [y, row] of grid.entries()) {
    for (const [x, score] of row.entries()) {
      cells.fillStyle = colour(score, 0.68 - 0.18 * score);
      cells.fillRect(x, y, 1, 1);
    }
  }
  canvas.height = 360;
  canvas.width = canvas.height * aspect;
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(cells.canvas, 0, 0, canvas.width, canvas.height);
}
