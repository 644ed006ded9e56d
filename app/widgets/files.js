// The ways in which files reach the page, and leave it.
import { make } from "./dom.js";

/** How files are chosen, and what stands for dropped ones. The desktop window has its own ways. */
export const host = { pick: (input, _take) => input.click(), locate: (files) => files };

export const isPicture = ({ type }) => type.startsWith("image/") && type !== "image/gif";

/** Any of the buttons opens the input's file dialogue. */
export function onPicked(input, buttons, take) {
  for (const button of buttons) button.onclick = () => host.pick(input, take);
  input.onchange = () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  };
}

/** Files dropped or pasted anywhere count, while `zone` is on show. */
export function onDropped(zone, take) {
  for (const name of /** @type {const} */ (["dragover", "dragleave", "drop", "paste"])) {
    document.addEventListener(name, async (event) => {
      const { types, files } = event instanceof DragEvent ? event.dataTransfer : event.clipboardData;
      const pastesText = name === "paste" && types.includes("text/plain");
      if (!zone.offsetParent || !types.includes("Files") || pastesText) return;
      event.preventDefault();
      zone.classList.toggle("dropping", name === "dragover");
      if (!files.length || name.startsWith("drag")) return;
      take(name === "drop" ? await host.locate([...files]) : [...files]);
    });
  }
}

export function sortFiles(files, subtitleSuffixes) {
  const isSubtitles = ({ name }) => subtitleSuffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
  return {
    videos: files.filter((file) => !isSubtitles(file) && !isPicture(file)),
    subtitles: files.filter(isSubtitles),
    pictures: files.filter(isPicture),
  };
}

/** `content` is text, or has the `url` of a file on the server. */
export function download(content, name) {
  const href = content.url ?? URL.createObjectURL(new Blob([content]));
  make("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
