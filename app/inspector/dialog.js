// The form that opens a set, or adds an evaluation to the open one.

import { upload } from "../server/upload.js";
import { make } from "../widgets/dom.js";

export class Dialog {
  #parts;
  #action;
  #showing;

  /** `done(action)` is called once the server has taken the form. */
  constructor(parts, call, done) {
    this.#parts = parts;
    const { dialog, fields, submit, closeDialog, dialogError } = parts;
    closeDialog.onclick = () => dialog.close();
    dialog.onclose = () => dialog.open || this.#showing.abort();
    fields.onsubmit = async (event) => {
      event.preventDefault();
      submit.disabled = true;
      const [action, { signal }] = [this.#action, this.#showing];
      try {
        const values = await this.#values(signal);
        signal.throwIfAborted();
        await call(action, values);
        if (!signal.aborted) dialog.close();
        done(action);
      } catch (error) {
        if (!signal.aborted) dialogError.textContent = error.message;
      }
      submit.disabled = false;
    };
  }

  /** `action` is "openSet" or "addEvaluation". */
  open(action, { models, evaluations, local, searchable }) {
    const { dialog, fields, dialogTitle, dialogError, setFields, modelField, checkpointField, submit } = this.#parts;
    const opening = action === "openSet";
    this.#showing?.abort();
    [this.#action, this.#showing] = [action, new AbortController()];
    fields.reset();
    dialogTitle.textContent = opening ? "Open a labelled set" : "Compare with other answers";
    submit.textContent = opening ? "Open" : "Compare";
    dialogError.textContent = "";
    setFields.hidden = setFields.disabled = !opening;
    for (const field of fields.querySelectorAll(".path")) field.hidden = !local;
    modelField.hidden = opening ? !local : !searchable;
    checkpointField.hidden ||= modelField.hidden;
    fields.elements.model.replaceChildren(...models.map((model) => make("option", {}, model)));
    const untried = models.find((model) => evaluations.every((evaluation) => evaluation.model !== model));
    if (!opening && untried) fields.elements.model.value = untried;
    dialog.showModal();
  }

  async #values(signal) {
    const values = {};
    for (const [name, value] of new FormData(this.#parts.fields)) {
      if (!(value instanceof File)) values[name] = value;
      else if (value.name) values[name] = await upload(value, signal);
    }
    return values;
  }
}
