// Telling the reader what happened, and asking before what needs asking.
import { isStale, offer, send } from "./api.js";
import { blank, button, byId, field, fill, h, icon, number, tool } from "./dom.js";
import { mayDiscard, watched } from "./drafts.js";
import { refresh } from "./place.js";
import { noteActing } from "./presses.js";

const TOAST_MS = 12_000;

export function toast(words, { undo, isError = false } = {}) {
  const close = () => element.remove();
  function takeBack(event) {
    close();
    undo(event);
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

/** Shows a failure. After one that says the page is out of date, it is brought up to date. */
export function complain(error) {
  toast(error.message, { isError: true });
  if (isStale(error)) refresh();
}

/** An event handler that shows its failure, and ignores a second click while the first is at work. */
export function action(work, onerror = complain) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    const control = event?.currentTarget;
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

export async function undoChange(change, then = refresh) {
  const reply = await send("POST", `changes/${change}/undo`);
  const words = reply.kept ? `Undone, except ${number(reply.kept)} that changed since or are in use.` : "Undone.";
  announce(words, { note: reply.note });
  await then();
}

/** Announces a write, with the offer to take it back. */
export const announce = (words, { change, note }, then) =>
  toast(note ? `${words} ${note}` : words, { undo: change && action(() => undoChange(change, then)) });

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

export function failure(error) {
  if (error.status === 401) return signIn();
  const shown = blank(
    "alert",
    "That did not work",
    error.message,
    button("Try again", () => refresh()),
  );
  shown.setAttribute("role", "alert");
  return shown;
}

/** Fills a container from the server. Of several calls at once, only the last is drawn. */
export function loader(container) {
  let latest = 0;
  return async (load, draw) => {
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
}

/** A form whose failure shows inside it, so that nothing typed is lost. */
export function form(name, body, buttons, submit) {
  const problem = h("p.problem", { role: "alert" });
  // What was typed during a slow save would be lost when the form closes.
  const lock = (isLocked) => element.querySelectorAll("input, textarea").forEach((each) => (each.readOnly = isLocked));
  async function work() {
    lock(true);
    await submit().finally(() => lock(false));
  }
  function onerror(error) {
    if (!element.isConnected) return complain(error);
    fill(byId("toasts")); // an earlier "Saved." would contradict it
    fill(problem, error.message);
    element.lastChild.scrollIntoView({ block: "nearest" });
  }
  const onsubmit = action(work, onerror);
  const element = h(`form.${name}`, { onsubmit }, body, problem, h("div.actions", null, buttons));
  return element;
}

export function ask(title, body, label, kind, submit) {
  const close = () => dialog.close();
  const cancel = () => mayDiscard(dialog) && close();
  // Unlike the dialog's own cancel event, the key can be refused any number of times.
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
