// Telling the reader what happened, and asking before what needs asking.
import { send } from "./api.js";
import { blank, button, byId, fill, h, icon, number, tool } from "./dom.js";
import { leave, refresh } from "./place.js";

const TOAST_MS = 12_000;

export function toast(words, { undo, isError = false } = {}) {
  const close = () => element.remove();
  function takeBack() {
    if (!leave()) return;
    close();
    undo();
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

/** An event handler that shows its failure, and ignores a second click while the first is at work. */
export function action(work, onerror = (error) => toast(error.message, { isError: true })) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    const control = event?.currentTarget;
    busy = true;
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
  toast(reply.kept ? `Undone, except ${number(reply.kept)} that changed since or are in use.` : "Undone.");
  await then();
}

/** Announces a write, with the offer to take it back. */
export const announce = (words, { change }, then) =>
  toast(words, { undo: change && action(() => undoChange(change, then)) });

export function failure(error) {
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
  const onsubmit = action(submit, (error) => fill(problem, error.message));
  return h(`form.${name}`, { onsubmit }, body, problem, h("div.actions", null, buttons));
}

export function ask(title, body, label, kind, submit) {
  const close = () => dialog.close();
  const buttons = [button("Cancel", close), button(label, null, { kind, type: "submit" })];
  const content = form("question", [h("h2", null, title), body], buttons, () => submit().then(close));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
}
