// The field that takes a query, {text} or {picture}, and the menu of models beside it. query.css styles both.
import { fillIn, loadText, make } from "../dom.js";
import { onPicked } from "../files.js";

const markup = await loadText(import.meta.url, "query.html");

export class QueryField {
  #parts;
  #placeholder;
  #picture = null;

  /** `host` lies in a form. `search(query)` hears of each query. With `byFrame()` there is a button for that. */
  constructor(host, { label, placeholder, search, byFrame = null }) {
    this.#parts = fillIn(host, markup);
    const parts = this.#parts;
    this.#placeholder = placeholder;
    parts.query.ariaLabel = label;
    parts.query.form.onsubmit = (event) => {
      event.preventDefault();
      search(this.#picture ? { picture: this.#picture } : { text: parts.query.value });
    };
    parts.query.oninput = parts.clearPicture.onclick = () => this.clearPicture();
    Object.assign(parts.byFrame, { onclick: byFrame, hidden: !byFrame });
    onPicked(parts.pictureFile, [parts.byPicture], ([picture]) => search({ picture }));
    this.clearPicture();
  }

  show({ text = "", picture = null }) {
    this.#parts.query.value = text;
    this.#showPicture(picture);
  }

  clearPicture() {
    this.#showPicture(null);
  }

  select() {
    this.#parts.query.select();
  }

  #showPicture(file) {
    const { picture, pictureImage, query } = this.#parts;
    this.#picture = file;
    URL.revokeObjectURL(pictureImage.src);
    picture.hidden = !file;
    query.placeholder = file ? "Moments that look like this" : this.#placeholder;
    if (file) pictureImage.src = file.token ? "scrubless/widgets/logo.svg" : URL.createObjectURL(file);
  }
}

/** The form then has a `model`. */
export function showModels(host, labels, chosen) {
  const radio = (value) => make("input", { type: "radio", name: "model", value, checked: value === chosen });
  host.replaceChildren(...labels.map((value) => make("label", {}, radio(value), make("span", {}, value))));
}
