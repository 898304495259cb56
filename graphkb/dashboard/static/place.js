// Where the reader is. The address holds all of it, so reloading, going back and bookmarks work.
import { url } from "./api.js";
import { h, icon } from "./dom.js";
import { mayDiscard } from "./drafts.js";

const KINDS = { d: "document", m: "memory", s: "source", e: "entity" };
const TABS = { document: "kb", memory: "memory", source: "sources", entity: "entities" };

export const kindOf = (id) => KINDS[id[0]];
export const tabOf = (id) => TABS[kindOf(id)];

function read(search) {
  const { token: _, ...named } = Object.fromEntries(new URLSearchParams(search));
  return named;
}

export let place = read(location.search);
let shown = place;

/** `draw` shows the place. */
export const hooks = { draw: async () => {} };

/** There is one at most. */
export const openEditor = () => document.querySelector("form.editor");

/** Closes the editor if one is open, unless the reader wants to keep what it holds. */
export function leave() {
  const editor = openEditor();
  if (editor && !mayDiscard(editor)) return false;
  editor?.remove();
  return true;
}

/** An editor stays while the list beside it changes. Any other move takes it away. */
const mayShow = (target) =>
  ["project_id", "tab", "id"].every((name) => (target[name] ?? "") === (shown[name] ?? "")) || leave();

export const tabPlace = (tab, more) => ({ project_id: place.project_id, tab, ...more });
export const nodePlace = (id) => (place.tab === tabOf(id) ? { ...place, id } : tabPlace(tabOf(id), { id }));
export const address = (target) => url("/", target);

function settle(target) {
  history.replaceState(null, "", address(target));
  place = read(location.search);
}

/** Makes a place the one on show, unless the reader began to type while it was loading and wants to stay. */
export function arrive(target) {
  if (mayShow(target)) shown = target;
  settle(shown);
}

export async function go(target, { replace = false, fresh = false } = {}) {
  if (!mayShow(target)) return go(shown, { replace: true, fresh });
  if (!replace && address(target) !== address(place)) history.pushState(null, "", address(target));
  settle(target);
  return hooks.draw({ fresh });
}

/** Reads everything again, after a write. */
export const refresh = (changes) => go({ ...place, ...changes }, { replace: true, fresh: true });

export const nodeLink = (id, title, target = nodePlace(id)) =>
  h("a.node", { href: address(target) }, icon(kindOf(id)), h("span", { dir: "auto" }, title || "Untitled"));

addEventListener("popstate", () => {
  if (leave()) go(read(location.search), { replace: true });
  else history.pushState(null, "", address(place));
});
addEventListener("click", async (event) => {
  const link = event.target.closest("a[href^='/?'], a[data-node]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!leave()) return;
  const { node, to } = link.dataset;
  await go(node ? nodePlace(node) : read(link.search));
  if (to !== undefined && place.id === node) showHeading(to);
});

/** The title is not among the text's headings, so an unknown one means the top. */
function showHeading(name) {
  const article = document.querySelector("article");
  const heading = article?.querySelector(`[data-heading="${CSS.escape(name)}"]`);
  if (!heading) return article?.scrollTo(0, 0);
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  heading.scrollIntoView();
}
