// One press acts once. The first click of two may redraw the page, so that the second would land on something else.
const DOUBLE_MS = 400;
const DOUBLE_PIXELS = 8;

let acted = null;

/** Notes a click that starts some work. Not every touch screen counts clicks as a mouse does. */
export function noteActing(event) {
  if (event?.type === "click" && event.detail > 0) acted = event;
}

function isSecond(click) {
  if (click.detail !== 1) return click.detail > 1; // 0 is the keyboard
  if (!acted || click.timeStamp - acted.timeStamp > DOUBLE_MS) return false;
  return Math.hypot(click.clientX - acted.clientX, click.clientY - acted.clientY) < DOUBLE_PIXELS;
}

function ignoreIf(isRepeat) {
  return (event) => {
    if (!isRepeat(event) || !event.target.closest("button, a") || event.target.closest(".pager, #theme")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
}

const isHeld = (event) => event.repeat && event.key === "Enter";
addEventListener("click", ignoreIf(isSecond), { capture: true });
addEventListener("keydown", ignoreIf(isHeld), { capture: true });
