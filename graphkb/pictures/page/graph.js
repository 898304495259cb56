// The page's nodes and edges, and the questions that are asked of them.
/** @import { Edge, GraphNode } from "./types.js" */
import { byId } from "./dom.js";

const WIKI_LINK = /\[\[(?:[^[\]|]*\|)?([^[\]]*)(?:\]\]|$)/g;
// What a node's rank gains, beside its size.
const HIGHLIGHTED_RANK = 100;
const NAMED_RANK = 30;

/** @type {{ nodes: GraphNode[], edges: Edge[] }} */
const data = JSON.parse(byId("data").textContent);
export const nodes = data.nodes;
export const edges = data.edges;

const index = new Map(nodes.map((node) => [node.id, node]));

/** @param {string} id */
export const nodeWith = (id) => /** @type {GraphNode} */ (index.get(id));

for (const node of nodes) {
  node.edges = [];
  node.tags ??= [];
  if (node.kind === "memory") node.label = node.label.replace(WIKI_LINK, "$1"); // a [[link]] reads as its name
}
for (const [id, edge] of edges.entries()) {
  Object.assign(edge, { id, source: nodeWith(edge.from), target: nodeWith(edge.to) });
  for (const end of new Set([edge.source, edge.target])) end.edges.push(edge);
}

/** @param {GraphNode} node */
const rank = (node) =>
  (node.highlighted ? HIGHLIGHTED_RANK : 0) + (node.kind === "memory" ? 0 : NAMED_RANK) + node.size;

/** The most important first. */
export const ranked = [...nodes].sort((a, b) => rank(b) - rank(a));

/** Those with no neighbour, which sit in rows under the rest. */
export const shelved = new Set(nodes.filter((node) => node.edges.every((edge) => edge.source === edge.target)));

/** @type {Set<string>} */
export const hiddenKinds = new Set();
/** @type {Set<string>} */
export const hiddenTypes = new Set();

/** @param {GraphNode} node */
export const shows = (node) => !hiddenKinds.has(node.kind);

/** @param {Edge} edge */
export const showsEdge = (edge) => !hiddenTypes.has(edge.type) && shows(edge.source) && shows(edge.target);

/** @type {(edge: Edge, node: GraphNode) => GraphNode} */
export const otherEnd = (edge, node) => (edge.source === node ? edge.target : edge.source);

/** @param {GraphNode} node */
export const withNeighbours = (node) => [node, ...node.edges.filter(showsEdge).map((edge) => otherEnd(edge, node))];

/**
 * Drop case and accents.
 * @param {string} text
 */
export const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** @param {GraphNode} node */
function folded(node) {
  if (!node.folded) {
    const parts = [node.label, node.text, node.type, node.status, node.path, ...node.tags.map((tag) => `#${tag}`)];
    node.folded = { label: fold(node.label), whole: fold(parts.join("\n")) };
  }
  return node.folded;
}

/**
 * Find the nodes that hold every word, those with the words in their title first. A query of "#name" finds that tag.
 * @param {string} query
 */
export function search(query) {
  const wanted = fold(query).trim();
  const words = wanted.split(/\s+/);
  const tagged = ranked.filter((node) => node.tags.some((tag) => `#${fold(tag)}` === wanted));
  if (tagged.length) return tagged;
  /** @type {GraphNode[][]} */
  const tiers = [[], [], [], []];
  for (const node of ranked) {
    const { label, whole } = folded(node);
    if (label === wanted || node.id === wanted) tiers[0].push(node);
    else if (label.startsWith(wanted)) tiers[1].push(node);
    else if (words.every((word) => label.includes(word))) tiers[2].push(node);
    else if (words.every((word) => whole.includes(word))) tiers[3].push(node);
  }
  return tiers.flat();
}
