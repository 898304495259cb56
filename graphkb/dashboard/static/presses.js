// One press acts once. The first of two may redraw the page, so that the second would land on something else.
import { within } from "./dom.js";

const DOUBLE_MS = 400;
const DOUBLE_PIXELS = 8;

const REPEATABLE = ".pager, #theme";
const MODIFIERS = ["Control", "Meta", "Shift", "Alt"];

/** @type {MouseEvent | null} */
let acted = null;

/** @type {{ key: string, timeStamp: number, hasActed: boolean } | null} */
let lastKey = null; // until the pointer is used

/**
 * Note a click or key that starts some work. Not every touch screen counts clicks as a mouse does.
 * @param {Event} [event]
 */
export function noteActing(event) {
  if (event instanceof MouseEvent && event.type === "click" && event.detail > 0) acted = event;
  else if (lastKey) lastKey.hasActed = true;
}

/** @param {MouseEvent} click */
function isSecond(click) {
  if (click.detail !== 1) return click.detail > 1; // 0 is the keyboard
  if (!acted || click.timeStamp - acted.timeStamp > DOUBLE_MS) return false;
  return Math.hypot(click.clientX - acted.clientX, click.clientY - acted.clientY) < DOUBLE_PIXELS;
}

/** @param {Event} event */
function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Ignore a key that has just acted, wherever the focus has gone since.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  const { key, timeStamp, repeat } = event;
  if (MODIFIERS.includes(key)) return;
  const isAgain = lastKey?.hasActed && lastKey.key === key && (repeat || timeStamp - lastKey.timeStamp < DOUBLE_MS);
  if (isAgain) ignore(event);
  else lastKey = { key, timeStamp, hasActed: false };
}

/**
 * Note that a key which presses a button has acted, even if the button only opens a form.
 * @param {MouseEvent} click
 */
function onClick(click) {
  if (click.detail === 0 && within(click, "button") && !within(click, REPEATABLE)) noteActing(click);
}

/** @param {Event} event */
function ignoreOnControl(event) {
  if (within(event, "button, a") && !within(event, REPEATABLE)) ignore(event);
}

/** @param {KeyboardEvent} event */
const isHeld = (event) => event.repeat && event.key === "Enter";

addEventListener("click", (click) => isSecond(click) && ignoreOnControl(click), { capture: true });
addEventListener("keydown", (key) => isHeld(key) && ignoreOnControl(key), { capture: true });
addEventListener("keydown", onKey, { capture: true });
addEventListener("click", onClick, { capture: true });
addEventListener("pointerdown", () => (lastKey = null), { capture: true });
