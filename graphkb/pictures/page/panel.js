// The side panel, which shows one node or a list of them. Stored text only ever enters the page as text nodes.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

const panel = (() => {
  const ROWS_AT_ONCE = 60;
  const body = byId("panel-body");
  const aside = (text) => element("p", { className: "aside" }, text);
  let trail = []; // of {node} and {name, heading, nodes, note}; the last is on show

  function row(node, detail) {
    const point = (pointed) => () => overlay.show({ pointed });
    const events = { onclick: () => follow(node), onpointerenter: point(node), onpointerleave: point(null) };
    const words = element(
      "div",
      {},
      element("span", { dir: "auto" }, node.label),
      detail && element("small", {}, detail),
    );
    const made = element("button", { className: "row", ...events, onfocus: point(node), onblur: point(null) });
    made.append(marks.kindIcon(node.kind), words);
    return made;
  }

  function rows(nodes, detailOf = () => "") {
    const list = element("div", {});
    const more = element("button", { className: "row aside", onclick: () => extend().focus() });
    function extend() {
      more.remove();
      const next = nodes.slice(list.children.length, list.children.length + ROWS_AT_ONCE);
      const added = next.map((node) => row(node, detailOf(node)));
      list.append(...added);
      more.textContent = `Show more (${number(nodes.length - list.children.length)} left)`;
      if (list.children.length < nodes.length) list.append(more);
      return added[0];
    }
    extend();
    return list;
  }

  // The text, in which a [[link]] to a drawn neighbour can be followed.
  function text(node) {
    const targets = new Map(node.edges.map(({ target }) => [graph.fold(target.label), target]));
    const pieces = node.text
      .trim()
      .split(/(\[\[[^[\]\n]+\]\])/)
      .map((piece, at) => {
        const [name, shown = name] = piece.slice(2, -2).split("|");
        const target = at % 2 && targets.get(graph.fold(name.split("#")[0].trim()));
        return target ? element("button", { onclick: () => follow(target) }, shown) : piece;
      });
    const style = { memory: "lead", document: "file", source: "file" }[node.kind] ?? "";
    return element("div", { className: `text ${style}`, dir: "auto" }, ...pieces, node.more_text && "…");
  }

  function links(node) {
    const groups = new Map();
    for (const edge of node.edges) {
      const out = edge.source === node;
      const plain = new Map([
        ["about", out ? "About" : "Memories"],
        ["links_to", out ? "Links to" : "Linked from"],
      ]);
      const name = plain.get(edge.type) ?? (out ? `${edge.type} →` : `← ${edge.type}`);
      const heading = edge.broken ? `${name} (broken)` : name;
      const order = edge.broken ? 0 : heading === "Memories" ? 3 : out ? 1 : 2;
      if (!groups.has(heading)) groups.set(heading, { heading, order, nodes: [] });
      groups.get(heading).nodes.push(graph.far(edge, node));
    }
    const byLabel = (a, b) => a.label.localeCompare(b.label, undefined, { numeric: true });
    return [...groups.values()]
      .sort((a, b) => a.order - b.order)
      .flatMap(({ heading, nodes }) => [element("h3", {}, heading), rows(nodes.sort(byLabel))]);
  }

  function details(node) {
    const day = node.time && new Date(node.time).toLocaleDateString("en-GB", { dateStyle: "medium" });
    const facts = [node.kind !== "missing" && node.id, node.status, day].filter(Boolean).join(" · ");
    const tags = node.tags.map((tag) => element("button", { onclick: () => searchFor(`#${tag}`) }, `#${tag}`));
    return [
      node.kind !== "memory" && element("h2", { dir: "auto" }, node.label),
      node.text && text(node),
      node.more_text && aside(`The text goes on for ${counted(node.more_text, "more character")}.`),
      tags.length && element("div", { className: "tags" }, ...tags),
      facts && aside([node.path, facts].filter(Boolean).join("\n")),
      node.orphan && aside("An orphan: no edge joins it to another live node."),
      ...links(node),
      node.more_edges && aside(`${counted(node.more_edges, "more edge is", "more edges are")} not drawn.`),
    ];
  }

  function detailInList(node) {
    if (!graph.shows(node)) return "Hidden by a filter";
    if (node.kind !== "missing") return node.path;
    const others = node.edges.length > 1 ? ` and ${number(node.edges.length - 1)} more` : "";
    return `${node.edges[0].target === node ? "From" : "To"} ${graph.far(node.edges[0], node).label}${others}`;
  }

  function render() {
    const { node, nodes, name, heading, note } = trail.at(-1) ?? {};
    const hadFocus = byId("panel").contains(document.activeElement);
    byId("panel").hidden = !trail.length;
    byId("back").hidden = trail.length < 2;
    if (byId("open")) byId("open").hidden = parent === window || !node || node.kind === "missing";
    const kind = node && [marks.KINDS[node.kind].one, node.type].filter(Boolean).join(" · ");
    byId("panel-kind").replaceChildren(...(node ? [marks.kindIcon(node.kind), kind] : [heading ?? ""]));
    body.replaceChildren(
      ...(node ? details(node) : [note && aside(note), nodes && rows(nodes, detailInList)]).filter(Boolean),
    );
    body.scrollTop = 0;
    for (const chip of byId("problems").children) chip.setAttribute("aria-pressed", chip.name === trail[0]?.name);
    if (trail[0]?.name !== "search") byId("search").value = "";
    if (hadFocus) (trail.length ? body : byId("stage")).focus();
    overlay.show({ selected: node ?? null, listed: nodes ?? null, pointed: null });
  }

  function look() {
    const { node, nodes } = trail.at(-1);
    const wanted = node ? graph.withNeighbours(node) : nodes.filter(graph.shows);
    if (node) camera.frame(wanted, { closest: Math.max(1.3, camera.network.getScale()) });
    else if (!wanted.every(camera.sees)) camera.fit();
  }

  function go(to, looking = true) {
    trail = to;
    render();
    if (looking && trail.length) look();
  }

  const follow = (node) => go([...trail, { node }]);

  // A click on the picture moves it only if the panel would cover the node.
  function pick(node) {
    go([{ node }], false);
    if (!camera.sees(node)) camera.frame([node], { closest: camera.network.getScale() });
  }

  function searchFor(query) {
    if (byId("search").value !== query) byId("search").value = query; // setting it would end an input method's work
    if (!query.trim()) return go([]);
    const nodes = graph.search(query);
    const note = nodes.length ? "" : "No drawn node holds these words.";
    go([{ name: "search", heading: counted(nodes.length, "match", "matches"), nodes, note }]);
  }

  body.tabIndex = -1;
  byId("back").onclick = () => go(trail.slice(0, -1));
  byId("close").onclick = () => go([]);
  byId("open")?.addEventListener("click", () =>
    parent.postMessage({ type: "graphkb:open", id: trail.at(-1).node.id }, "*"),
  );

  return { pick, searchFor, render, list: (list) => go([list]), close: () => go([]), showing: () => trail[0]?.name };
})();
