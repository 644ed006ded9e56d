// The window's half of local_files.py: files open where they lie, and downloads go through a dialogue.

import { turnTo } from "../bridge/bridge.js";
import { host, isPicture } from "../widgets/files.js";

let placed = (_places) => {};

/** `opening` is the file from the command line, if there was one. */
export function start(opening) {
  const { pick } = host;
  // A picture stays the browser's own file, which is the only kind that it can show.
  host.pick = async (input, take) => {
    if (input.accept === "image/*") return pick(input);
    const files = await pywebview.api.choose(input.multiple);
    if (files.length) take(files.map((file) => ({ ...file, type: "" })));
  };
  host.locate = async (files) => {
    const places = await new Promise((resolve) => (placed = resolve));
    return files.map((file, i) => (places[i] && !isPicture(file) ? { ...places[i], type: file.type } : file));
  };
  // A drop that nothing takes would replace the page, and the window has no way back.
  document.addEventListener("dragover", (event) => event.preventDefault());

  // Plotly downloads by clicking a link as we do, and no listener hears a link that is not in the page.
  const { click } = HTMLAnchorElement.prototype;
  HTMLAnchorElement.prototype.click = function () {
    if (this.hasAttribute("download")) save(this.href, this.download);
    else click.call(this);
  };
  if (opening) turnTo("search", opening);
}

/** Only Python learns where dropped files lie, a moment after the page has them. */
export function dropped(places) {
  placed(places);
}

async function save(address, name) {
  if (address.startsWith("blob:")) {
    const reader = new FileReader();
    reader.readAsDataURL(await (await fetch(address)).blob());
    address = await new Promise((resolve) => (reader.onload = () => resolve(reader.result)));
  }
  const fault = await pywebview.api.save(address, name);
  if (fault) alert(fault);
}
