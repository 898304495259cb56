// Telling the reader what happened, and asking before what needs asking.
/** @import { Child, Written } from "./types.js" */
import { isStale, lacksToken, messageOf, offer, send } from "./api.js";
import { blank, button, byId, field, fill, h, icon, number, tool } from "./dom.js";
import { inputsOf, mayDiscard, watched } from "./drafts.js";
import { refresh } from "./place.js";
import { noteActing } from "./presses.js";

const TOAST_MS = 12_000;

/** @type {(words: string, options?: { undo?: (event: Event) => unknown, isError?: boolean }) => void} */
export function toast(words, { undo, isError = false } = {}) {
  const close = () => element.remove();
  /** @param {Event} event */
  function takeBack(event) {
    close();
    undo?.(event);
  }
  const element = h(
    `div.toast.${isError ? "error" : "done"}`,
    { role: isError ? "alert" : "status" },
    icon(isError ? "alert" : "check"),
    h("p", null, words),
    undo && button("Undo", takeBack, { kind: "undo", title: "Ctrl+Z" }),
    tool("Dismiss", "close", close),
  );
  fill(byId("toasts"), element);
  const expire = () => (element.matches(":hover, :focus-within") ? setTimeout(expire, 2000) : close());
  if (!isError) setTimeout(expire, TOAST_MS);
}

/**
 * Show a failure. After one that says the page is out of date, bring it up to date.
 * @param {unknown} error
 */
export function complain(error) {
  toast(messageOf(error), { isError: true });
  if (isStale(error)) refresh();
}

/**
 * Make an event handler that shows its failure, and ignores a second click while the first is at work.
 * @param {() => unknown} work
 * @returns {(event?: Event) => Promise<void>}
 */
export function action(work, onerror = complain) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    const control = event?.currentTarget instanceof Element ? event.currentTarget : null;
    busy = true;
    noteActing(event);
    control?.setAttribute("aria-busy", "true");
    try {
      await work();
    } catch (error) {
      onerror(error);
    } finally {
      busy = false;
      control?.removeAttribute("aria-busy");
    }
  };
}

/** @type {(change: string | number, then?: () => unknown) => Promise<void>} */
export async function undoChange(change, then = refresh) {
  const reply = await send("POST", `changes/${change}/undo`);
  const words = reply.kept ? `Undone, except ${number(reply.kept)} that changed since or are in use.` : "Undone.";
  announce(words, { note: reply.note });
  await then();
}

/**
 * Announce a write, with the offer to take it back.
 * @type {(words: string, written: Written, then?: () => unknown) => void}
 */
export const announce = (words, { change, note }, then) =>
  toast(note ? `${words} ${note}` : words, { undo: change ? action(() => undoChange(change, then)) : undefined });

function signIn() {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const enter = () => {
    offer(input.value.trim());
    return refresh();
  };
  const open = button("Open", null, { kind: "primary", type: "submit" });
  const words = "Open the link that graphkb dashboard printed or your assistant gave you, or enter its token.";
  return blank("alert", "This dashboard is private", words, form("question", field("Token", input), open, enter));
}

/** @param {unknown} error */
export function failure(error) {
  if (lacksToken(error)) return signIn();
  const shown = blank(
    "alert",
    "That did not work",
    messageOf(error),
    button("Try again", () => refresh()),
  );
  shown.setAttribute("role", "alert");
  return shown;
}

/**
 * Make the function that fills a container from the server. Of several calls at once, only the last is drawn.
 * @param {Element} container
 */
export function loader(container) {
  let latest = 0;
  /** @type {<Loaded>(load: () => Loaded | Promise<Loaded>, draw: (loaded: Loaded) => unknown) => Promise<void>} */
  const fillFrom = async (load, draw) => {
    const turn = ++latest;
    const wanted = () => turn === latest && container.isConnected;
    container.setAttribute("aria-busy", "true");
    try {
      const loaded = await load();
      if (wanted()) await draw(loaded);
    } catch (error) {
      if (wanted()) fill(container, failure(error));
    }
    if (wanted()) container.removeAttribute("aria-busy");
  };
  return fillFrom;
}

/**
 * Make a form whose failure shows inside it, so that nothing typed is lost.
 * @type {(name: string, body: Child, buttons: Child, submit: () => Promise<unknown>) => HTMLFormElement}
 */
export function form(name, body, buttons, submit) {
  const problem = h("p.problem", { role: "alert" });
  /** @param {boolean} isLocked What was typed during a slow save would be lost when the form closes. */
  function lock(isLocked) {
    for (const input of inputsOf(element)) input.readOnly = isLocked;
  }
  async function work() {
    lock(true);
    await submit().finally(() => lock(false));
  }
  /** @param {unknown} error */
  function onerror(error) {
    if (!element.isConnected) return complain(error);
    fill(byId("toasts")); // an earlier "Saved." would contradict it
    fill(problem, messageOf(error));
    element.lastElementChild?.scrollIntoView({ block: "nearest" });
  }
  const onsubmit = action(work, onerror);
  const element = h(`form.${name}`, { onsubmit }, body, problem, h("div.actions", null, buttons));
  return element;
}

/** @type {(title: string, body: Child, label: string, kind: string, submit: () => Promise<unknown>) => void} */
export function ask(title, body, label, kind, submit) {
  const close = () => dialog.close();
  const cancel = () => mayDiscard(dialog) && close();
  /** @param {KeyboardEvent} event Unlike the dialog's own cancel event, it can be refused any number of times. */
  const onkeydown = (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    cancel();
  };
  const buttons = [button("Cancel", cancel), button(label, null, { kind, type: "submit" })];
  const content = form("question", [h("h2", null, title), body], buttons, () => submit().then(close));
  const dialog = h("dialog", { "aria-label": title, onkeydown, onclose: () => dialog.remove() }, watched(content));
  document.body.append(dialog);
  dialog.showModal();
}
