// The frame around the views: projects, tabs and keys.
import { get, send } from "./api.js";
import { byId, counted, field, fill, h, icon, number, plural } from "./dom.js";
import { action, announce, ask, complain, failure } from "./feedback.js";
import { graph } from "./graph.js";
import { changes } from "./history.js";
import { links } from "./links.js";
import { lint } from "./lint.js";
import { arrive, go, hooks, leave, openEditor, place, refresh, tabOf, tabPlace } from "./place.js";
import { shelf } from "./shelf.js";

// A view draws itself into an element, and returns the function that brings it up to date.
const TABS = {
  kb: { label: "KB", glyph: "document", view: shelf("document") },
  memory: { label: "Memory", glyph: "memory", view: shelf("memory") },
  sources: { label: "Sources", glyph: "source", view: shelf("source") },
  entities: { label: "Entities", glyph: "entity", view: shelf("entity") },
  links: { label: "Links", glyph: "link", view: links },
  lint: { label: "Lint", glyph: "lint", view: lint },
  graph: { label: "Graph", glyph: "graph", view: graph },
  history: { label: "History", glyph: "history", view: changes },
};
const KINDS = ["document", "memory", "source", "entity"];

const [view, picker, tabs] = ["view", "project", "tabs"].map(byId);
let [summary, mounted, turn] = [null, {}, 0];

hooks.draw = async ({ fresh }) => {
  const mine = ++turn;
  try {
    const complete = await completed(place, fresh);
    if (mine !== turn) return;
    arrive(complete);
  } catch (error) {
    if (mine !== turn) return;
    if (openEditor()) return complain(error);
    mounted = {};
    return fill(view, failure(error));
  }
  drawFrame();
  if (mounted.tab !== place.tab || mounted.project !== place.project_id) {
    const root = h("div.root");
    fill(view, root);
    mounted = { tab: place.tab, project: place.project_id, update: TABS[place.tab].view(root) };
  }
  await mounted.update(fresh);
};

/** An address may name no more than a project, a node or a document's number. */
async function completed({ doc_id: numbered, ...wanted }, fresh) {
  if (numbered || (wanted.id && !(wanted.tab && wanted.project_id))) {
    const given = numbered ?? wanted.id;
    const node = await get(`nodes/${encodeURIComponent(given)}`).catch(() => null);
    wanted = node
      ? { project_id: node.project, ...wanted, tab: tabOf(node.id), id: node.id }
      : { ...wanted, tab: "kb", id: given };
  }
  if (fresh || !summary || summary.project !== wanted.project_id)
    summary = await get("summary", { project_id: wanted.project_id });
  const fullest = Object.keys(TABS).find((name) => summary.counts[plural(TABS[name].glyph)]) ?? "kb";
  return { ...wanted, project_id: summary.project, tab: Object.hasOwn(TABS, wanted.tab) ? wanted.tab : fullest };
}

function drawFrame() {
  const names = [...new Set([...summary.projects, summary.project])].sort((a, b) => a.localeCompare(b));
  fill(
    picker,
    names.map((name) => h("option", { value: name }, name)),
  );
  picker.value = summary.project;
  for (const tab of tabs.children) {
    const { name } = tab.dataset;
    const count = KINDS.includes(TABS[name].glyph) && summary.counts[plural(TABS[name].glyph)];
    tab.setAttribute("aria-selected", name === place.tab);
    tab.tabIndex = name === place.tab ? 0 : -1;
    fill(tab.lastChild, count && number(count));
  }
  view.setAttribute("aria-labelledby", `tab-${place.tab}`);
  document.title = `${TABS[place.tab].label} · ${summary.project} · graphkb`;
}

fill(
  tabs,
  Object.entries(TABS).map(([name, { label, glyph }]) => {
    const onclick = () => leave() && go(tabPlace(name), { fresh: true });
    const attributes = {
      id: `tab-${name}`,
      role: "tab",
      "aria-label": label,
      "aria-controls": "view",
      "data-name": name,
    };
    return h("button", { ...attributes, onclick }, icon(glyph), h("span", null, label), h("small"));
  }),
);
tabs.onkeydown = (event) => {
  const all = [...tabs.children];
  const at = all.indexOf(event.target);
  const to = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
  if (to === undefined || event.altKey) return;
  event.preventDefault();
  const next = all.at(to % all.length);
  next.focus();
  next.click();
};

picker.onchange = () => {
  if (leave()) go({ project_id: picker.value, tab: place.tab });
  else picker.value = place.project_id;
};

byId("new-project").onclick = () => {
  const name = h("input", { required: true, maxlength: 200, autocomplete: "off" });
  ask("New project", field("Name", name), "Create", "primary", async () => {
    await send("POST", "projects", null, { project_id: name.value });
    go({ project_id: name.value.trim(), tab: "kb" }, { fresh: true });
  });
};

byId("delete-project").onclick = action(async () => {
  const { project_id, tab } = place;
  const { counts } = await get("summary", { project_id }).catch(() => summary);
  const held = KINDS.filter((kind) => counts[plural(kind)]).map((kind) => counted(counts[plural(kind)], kind));
  const loss = held.length
    ? `Your assistants will no longer see its ${new Intl.ListFormat("en").format(held)}.`
    : "It is empty.";
  ask(
    `Delete “${project_id}”?`,
    h("p", null, `${loss} You can undo this in History.`),
    "Delete",
    "danger",
    async () => {
      const reply = await send("DELETE", "projects", { project_id });
      announce(`Deleted the project “${project_id}”.`, reply, () => go({ project_id, tab }, { fresh: true }));
      go({ tab }, { fresh: true });
    },
  );
});

byId("skip").onclick = (event) => {
  event.preventDefault();
  view.focus();
};

addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea, dialog")) return;
  const command = event.ctrlKey || event.metaKey;
  const search = event.key === "/" && !command && view.querySelector("input[type=search]");
  const undo = event.key === "z" && command && document.querySelector(".toast .undo");
  if (search || undo) event.preventDefault();
  if (search) search.focus();
  if (undo && !event.repeat) undo.click();
});

// Assistants write while the reader is elsewhere. The picture and the findings are too slow to redo unasked.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && !document.querySelector("form, dialog") && place.tab !== "lint") refresh();
});

refresh();
