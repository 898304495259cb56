// What the reader has typed and not saved. Nothing closes a form that holds any without asking here.
/**
 * @typedef {HTMLInputElement | HTMLTextAreaElement} Input
 * @param {ParentNode} form
 */
export const inputsOf = (form) => /** @type {Input[]} */ ([...form.querySelectorAll("input, textarea")]);

const firstValues = new WeakMap();

/**
 * Note what a form's fields hold now, and return the form.
 * @type {(form: HTMLFormElement) => HTMLFormElement}
 */
export function watched(form) {
  for (const input of inputsOf(form)) firstValues.set(input, input.value);
  return form;
}

/** @param {Input} input */
export const isChanged = (input) => firstValues.has(input) && firstValues.get(input) !== input.value;

/** @param {ParentNode} container */
export const holdsDraft = (container) => inputsOf(container).some(isChanged);

/** @param {ParentNode} container */
export const mayDiscard = (container) => !holdsDraft(container) || confirm("Discard your unsaved changes?");

addEventListener("beforeunload", (event) => holdsDraft(document) && event.preventDefault());
