// Numbers and times as the page writes them.

export const percent = (fraction) => `${Math.floor(fraction * 100)}%`;

export function sureness({ confidence }, found) {
  const sure = Math.round(confidence * 100);
  return !found ? "a guess" : sure ? `${sure}% sure` : "under 1%";
}

/** 83 is "1:23", and 3723 is "1:02:03". */
export function clock(seconds) {
  const whole = Math.floor(seconds);
  const two = (count) => String(Math.floor(count) % 60).padStart(2, "0");
  const minutes = whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${two(whole / 60)}`;
  return `${minutes}:${two(whole)}`;
}

export function spanText({ start, end }) {
  const [from, to] = end - start < 1 ? [Math.floor(start), Math.ceil(end)] : [Math.round(start), Math.round(end)];
  return `${clock(from)} – ${clock(to)}`;
}
