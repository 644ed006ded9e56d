// A text field whose value the page also sets, though never in the middle of typing.

export class TextField {
  #input;
  #typing = false;

  /** `enter(text)` hears of what the visitor has finished typing. */
  constructor(input, enter) {
    this.#input = input;
    input.addEventListener("input", () => (this.#typing = true));
    input.addEventListener("blur", () => (this.#typing = false));
    input.addEventListener("change", () => {
      this.#typing = false;
      enter(input.value);
    });
  }

  show(value) {
    if (!this.#typing) this.#input.value = value;
  }

  /** Also drops what is being typed. */
  reset(value) {
    this.#typing = false;
    this.show(value);
  }
}
