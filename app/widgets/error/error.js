// `<scrubless-error>`: one sentence about what went wrong. Set `message` to show it, or to null.
import { loadTemplate } from "../dom.js";

const fill = await loadTemplate(import.meta.url, "error.html", "../base.css", "error.css");

class ErrorBanner extends HTMLElement {
  #parts = fill(this);

  connectedCallback() {
    this.#parts.dismiss.onclick = () => (this.message = null);
    this.hidden = !this.#parts.errorText.textContent;
  }

  set message(text) {
    this.hidden = !text;
    this.#parts.errorText.textContent = text;
  }
}

customElements.define("scrubless-error", ErrorBanner);
