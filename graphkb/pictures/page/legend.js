// The legend, whose entries are the filters, and the lists of inferred entities, orphans and broken links.
/** @import { List } from "./panel.js" */
/** @import { Kind } from "./types.js" */
import * as camera from "./camera.js";
import { byId, element, fill, number, setPressed } from "./dom.js";
import * as graph from "./graph.js";
import * as marks from "./marks.js";
import * as panel from "./panel.js";

/** @type {Map<string, number>} */
const edgeCounts = new Map();
for (const { type } of graph.edges) edgeCounts.set(type, (edgeCounts.get(type) ?? 0) + 1);

/** @type {(icon: Element, name: string, amount: string) => Element[]} */
const chip = (icon, name, amount) => [icon, element("span", {}, name), element("small", {}, amount)];

function summariseEdgeTypes() {
  const [all, hidden] = [edgeCounts.size, graph.hiddenTypes.size];
  const amount = hidden ? `${number(all - hidden)} of ${number(all)}` : number(all);
  fill(byId("edge-summary"), ...chip(marks.lineIcon(marks.LINES.named), "Edge types", amount));
}

/**
 * Make the button that puts a key into a set of hidden ones, and takes it out again.
 * @type {(hidden: Set<string>, key: string, content: Element[]) => HTMLElement}
 */
function filter(hidden, key, content) {
  const button = element("button", { className: "chip filter", title: "Show or hide" }, ...content);
  setPressed(button, true);
  button.onclick = () => {
    if (!hidden.delete(key)) hidden.add(key);
    setPressed(button, !hidden.has(key));
    camera.applyFilters();
    byId("message").textContent = graph.nodes.some(graph.shows) ? "" : "The filters hide everything.";
    summariseEdgeTypes();
    panel.render();
  };
  return button;
}

/** @type {(icon: Element, count: number, list: Omit<List, "heading">) => void} */
function addList(icon, count, list) {
  if (!count) return;
  const { name } = list;
  const onclick = () => (panel.showing() === name ? panel.close() : panel.list({ ...list, heading: name }));
  const button = element("button", { className: "chip", name, onclick }, ...chip(icon, name, number(count)));
  setPressed(button, false);
  byId("problems").append(button);
}

export function drawLegend() {
  for (const kind of /** @type {Kind[]} */ (Object.keys(marks.KINDS))) {
    const count = graph.nodes.filter((node) => node.kind === kind).length;
    const content = chip(marks.kindIcon(kind), marks.KINDS[kind].many, number(count));
    if (count) byId("kinds").append(filter(graph.hiddenKinds, kind, content));
  }
  for (const [type, count] of [...edgeCounts].sort((a, b) => b[1] - a[1])) {
    const content = chip(marks.lineIcon(marks.lineOf({ type })), type, number(count));
    byId("edge-types").append(filter(graph.hiddenTypes, type, content));
  }
  summariseEdgeTypes();
  byId("edge-menu").hidden = !edgeCounts.size;

  const inferred = graph.ranked.filter((node) => node.inferred);
  addList(marks.inferredIcon(), inferred.length, {
    name: "Inferred",
    nodes: inferred,
    note: "Nobody stated these entities. Their names recur in the texts.",
  });
  const orphans = graph.ranked.filter((node) => node.orphan);
  addList(marks.orphanIcon(), orphans.length, {
    name: "Orphans",
    nodes: orphans,
    note: "No edge joins these to another live node.",
  });
  addList(marks.lineIcon(marks.LINES.broken), graph.edges.filter((edge) => edge.broken).length, {
    name: "Broken links",
    nodes: graph.ranked.filter((node) => node.kind === "missing"),
    note: "These are linked, but missing or gone.",
  });
}
