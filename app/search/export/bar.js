// The bar under the player: trims the segment, previews it, and saves it or all the matches.

import { matchesOf, numbered } from "../../player/moments.js";
import { loadTemplate, make, reuseChildren } from "../../widgets/dom.js";
import { closesLikeMenu } from "../../widgets/menu.js";
import { clock, matchCount, preciseClock, spanText } from "../../widgets/text.js";
import { TextField } from "../../widgets/text-field.js";

const STYLES = ["../../widgets/base.css", "../search.css", "../../widgets/fields.css", "bar.css"];
const fill = await loadTemplate(import.meta.url, "bar.html", ...STYLES);

export class ExportBar {
  #parts;
  #player;
  #on;
  #media = null;
  #edges = {};

  /** `on` has `save(name, moments, padding)` and `cancel()`. */
  constructor(host, player, on) {
    this.#parts = fill(host);
    const parts = this.#parts;
    [this.#player, this.#on] = [player, on];
    player.editable = true;
    player.addEventListener("segment", () => this.#show());
    for (const edge of ["start", "end"]) {
      parts[`${edge}Back`].onclick = () => player.trim.step(edge, -1);
      parts[`${edge}On`].onclick = () => player.trim.step(edge, 1);
      this.#edges[edge] = new TextField(parts[edge], (text) =>
        player.trim.move(edge, parseClock(text) ?? player.segment[edge]),
      );
      parts[edge].oninput = () => player.trim.fix();
    }
    parts.padding.onchange = () => this.#show();
    parts.preview.onclick = () => player.playSpan(this.#padded);
    parts.clip.onclick = () => this.#saveSegment(this.#clipSuffix);
    parts.gif.onclick = () => this.#saveSegment(".gif");
    parts.cancel.onclick = on.cancel;
    parts.all.ontoggle = () => this.#showPicks();
    for (const button of parts.formats.children) button.onclick = () => this.#saveAll(button.value);
    closesLikeMenu(parts.all);
  }

  /** The open file's `name`, `duration` and `hasPicture`; or null. */
  set media(media) {
    this.#media = media;
    this.#parts.gif.hidden = media?.hasPicture === false;
    this.#parts.bar.style.setProperty("--digits", `${preciseClock(media?.duration ?? 0, 2).length + 1}ch`);
    this.progress = null;
    this.#show();
  }

  /** How much of an export is made, or null. */
  set progress(fraction) {
    const { saving, savingProgress } = this.#parts;
    saving.hidden = fraction === null;
    savingProgress.value = fraction ?? 0;
  }

  get #clipSuffix() {
    return this.#media.hasPicture ? ".mp4" : ".m4a";
  }

  get #padded() {
    const [{ start, end }, padding] = [this.#player.segment, Number(this.#parts.padding.value)];
    return { start: Math.max(start - padding, 0), end: Math.min(end + padding, this.#media.duration) };
  }

  /** A segment that is none of these moments comes first. */
  #withSegment(moments) {
    const { segment } = this.#player;
    return moments.includes(segment) ? moments : [segment, ...moments];
  }

  /** Unless the visitor has said otherwise: every match, and a guess only if it is chosen or trimmed. */
  #isTicked = (moment) => moment.ticked ?? Boolean(!moment.guess || moment.fixed || moment === this.#player.segment);

  #show() {
    const { controls, length, all } = this.#parts;
    const segment = this.#media && this.#player.segment;
    controls.disabled = all.inert = !segment;
    for (const [edge, field] of Object.entries(this.#edges)) {
      if (segment) field.show(preciseClock(segment[edge], 2));
      else field.reset("");
    }
    const seconds = segment && this.#padded.end - this.#padded.start;
    length.textContent = !segment ? "" : seconds < 60 ? `${seconds.toFixed(1)} s` : clock(Math.round(seconds));
    if (segment) this.#showPicks();
    else all.open = false;
  }

  #showPicks() {
    const { all, picks, formats, every, everyLabel, everyText } = this.#parts;
    if (!all.open) return;
    const [moments, matches] = [this.#withSegment(numbered(this.#player.answer)), matchesOf(this.#player.answer)];
    const makeRow = () => make("label", {}, make("input", { type: "checkbox" }), "", make("small", {}));
    for (const [place, row] of reuseChildren(picks, moments.length, makeRow).entries()) {
      const [moment, [box, times, sure]] = [moments[place], row.childNodes];
      box.checked = this.#isTicked(moment);
      box.onchange = () => this.#tick([moment], box.checked);
      times.textContent = spanText(moment);
      sure.textContent = moment.guess
        ? "guess"
        : moment.confidence === undefined
          ? ""
          : `${Math.round(moment.confidence * 100)}%`;
    }
    everyLabel.hidden = matches.length < 2;
    everyText.textContent = `All ${matchCount(matches.length)}`;
    every.checked = matches.every(this.#isTicked);
    every.indeterminate = !every.checked && matches.some(this.#isTicked);
    every.onchange = () => this.#tick(matches, every.checked);
    for (const button of formats.children) button.disabled = !moments.some(this.#isTicked);
  }

  #tick(moments, ticked) {
    for (const moment of moments) moment.ticked = ticked;
    this.#showPicks();
  }

  #saveSegment(suffix) {
    this.#save(spanText(this.#padded).replaceAll(":", ".").replace(" – ", "-") + suffix, [this.#player.segment]);
  }

  #saveAll(ending) {
    const moments = this.#withSegment(this.#player.answer?.moments ?? []).filter(this.#isTicked);
    this.#parts.all.open = false;
    this.#save(ending === "reel" ? ending + this.#clipSuffix : ending, moments);
  }

  #save(ending, moments) {
    const [stem, query] = [this.#media.name.replace(/\.[^.]*$/, ""), this.#player.answer?.query ?? ""];
    const excerpts = moments.map(({ start, end, confidence, quote }) => ({ start, end, query, confidence, quote }));
    this.progress = 0;
    this.#on.save(`${[...stem].slice(0, 50).join("")} ${ending}`, excerpts, Number(this.#parts.padding.value));
  }
}

/** Null for what is not a time. */
function parseClock(text) {
  if (!/^\s*(\d+:){0,2}\d+([.,]\d*)?\s*$/.test(text)) return null;
  return text.split(":").reduce((seconds, part) => 60 * seconds + Number(part.replace(",", ".")), 0);
}
