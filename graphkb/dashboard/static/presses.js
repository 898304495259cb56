// One press acts once. The first of two may redraw the page, so that the second would land on something else.
const DOUBLE_MS = 400;
const DOUBLE_PIXELS = 8;

const REPEATABLE = ".pager, #theme";
const MODIFIERS = ["Control", "Meta", "Shift", "Alt"];

let acted = null;
let lastKey = null; // until the pointer is used

/** Notes a click or key that starts some work. Not every touch screen counts clicks as a mouse does. */
export function noteActing(event) {
  if (event?.type === "click" && event.detail > 0) acted = event;
  else if (lastKey) lastKey.hasActed = true;
}

function isSecond(click) {
  if (click.detail !== 1) return click.detail > 1; // 0 is the keyboard
  if (!acted || click.timeStamp - acted.timeStamp > DOUBLE_MS) return false;
  return Math.hypot(click.clientX - acted.clientX, click.clientY - acted.clientY) < DOUBLE_PIXELS;
}

function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Ignores a key that has just acted, wherever the focus has gone since. */
function onKey(event) {
  const { key, timeStamp, repeat } = event;
  if (MODIFIERS.includes(key)) return;
  const isAgain = lastKey?.hasActed && lastKey.key === key && (repeat || timeStamp - lastKey.timeStamp < DOUBLE_MS);
  if (isAgain) ignore(event);
  else lastKey = { key, timeStamp, hasActed: false };
}

/** A key that presses a button has acted, even if the button only opens a form. */
function onClick(click) {
  if (click.detail === 0 && click.target.closest("button") && !click.target.closest(REPEATABLE)) noteActing(click);
}

function ignoreIf(isRepeat) {
  return (event) => {
    if (!isRepeat(event) || !event.target.closest("button, a") || event.target.closest(REPEATABLE)) return;
    ignore(event);
  };
}

const isHeld = (event) => event.repeat && event.key === "Enter";
addEventListener("click", ignoreIf(isSecond), { capture: true });
addEventListener("keydown", ignoreIf(isHeld), { capture: true });
addEventListener("keydown", onKey, { capture: true });
addEventListener("click", onClick, { capture: true });
addEventListener("pointerdown", () => (lastKey = null), { capture: true });
