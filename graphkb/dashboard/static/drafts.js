// What the reader has typed and not saved. Nothing closes a form that holds any without asking here.
const inputsOf = (form) => [...form.querySelectorAll("input, textarea")];
const firstValues = new WeakMap();

/** Notes what a form's fields hold now, and returns the form. */
export function watched(form) {
  for (const input of inputsOf(form)) firstValues.set(input, input.value);
  return form;
}

export const isChanged = (input) => firstValues.has(input) && firstValues.get(input) !== input.value;
export const holdsDraft = (container) => inputsOf(container).some(isChanged);
export const mayDiscard = (container) => !holdsDraft(container) || confirm("Discard your unsaved changes?");

addEventListener("beforeunload", (event) => holdsDraft(document) && event.preventDefault());
