// Numbers and times as the page writes them.

export const percent = (fraction) => `${Math.floor(fraction * 100)}%`;

export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export function sureness({ confidence, guess }) {
  const sure = Math.round(confidence * 100);
  return guess ? "a guess" : sure ? `${sure}% sure` : "under 1%";
}

export const matchCount = (count) => counted(count, "match", "matches");

/** The label of the fold that guesses lie in. */
export const guessCount = (count, found) =>
  found ? counted(count, "guess", "guesses") : counted(count, "nearest guess", "nearest guesses");

/** 83 is "1:23", and 3723 is "1:02:03". */
export function clock(seconds) {
  const whole = Math.floor(seconds);
  const two = (count) => String(Math.floor(count) % 60).padStart(2, "0");
  const minutes = whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${two(whole / 60)}`;
  return `${minutes}:${two(whole)}`;
}

/** With two decimals, 83.456 is "1:23.46". */
export function preciseClock(seconds, decimals) {
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  return `${clock(Number(whole))}.${fraction}`;
}

export function spanText({ start, end }) {
  const write = (seconds) => (end - start < 1 ? preciseClock(seconds, 1) : clock(Math.round(seconds)));
  return `${write(start)} – ${write(end)}`;
}
