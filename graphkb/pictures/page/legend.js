// The legend, whose entries are the filters, and the lists of orphans and broken links.
(() => {
  const chip = (icon, name, count) => [icon, element("span", {}, name), element("small", {}, number(count))];

  function filter(hidden, key, ...content) {
    const button = element("button", { className: "chip filter", title: "Show or hide" }, ...chip(...content));
    button.setAttribute("aria-pressed", true);
    button.onclick = () => {
      if (!hidden.delete(key)) hidden.add(key);
      button.setAttribute("aria-pressed", !hidden.has(key));
      camera.applyFilters();
      byId("message").textContent = graph.nodes.some(graph.shows) ? "" : "The filters hide everything.";
      summarise();
      panel.render();
    };
    return button;
  }

  for (const [kind, { many }] of Object.entries(marks.KINDS)) {
    const count = graph.nodes.filter((node) => node.kind === kind).length;
    if (count) byId("kinds").append(filter(graph.hiddenKinds, kind, marks.kindIcon(kind), many, count));
  }

  const types = new Map();
  for (const { type } of graph.edges) types.set(type, (types.get(type) ?? 0) + 1);
  for (const [type, count] of [...types].sort((a, b) => b[1] - a[1])) {
    byId("edge-types").append(filter(graph.hiddenTypes, type, marks.lineIcon(marks.lineOf({ type })), type, count));
  }

  function summarise() {
    const summary = byId("edge-menu").firstElementChild;
    summary.replaceChildren(...chip(marks.lineIcon(marks.LINES.named), "Edge types", types.size));
    if (graph.hiddenTypes.size) summary.lastChild.prepend(`${number(types.size - graph.hiddenTypes.size)} of `);
  }
  summarise();
  byId("edge-menu").hidden = !types.size;

  function problem(name, icon, count, nodes, note) {
    if (!count) return;
    const onclick = () => (panel.showing() === name ? panel.close() : panel.list({ name, heading: name, nodes, note }));
    const button = element("button", { className: "chip", name, onclick }, ...chip(icon, name, count));
    button.setAttribute("aria-pressed", false);
    byId("problems").append(button);
  }

  const orphans = graph.ranked.filter((node) => node.orphan);
  const missing = graph.ranked.filter((node) => node.kind === "missing");
  const broken = graph.edges.filter((edge) => edge.broken);
  problem("Orphans", marks.orphanIcon(), orphans.length, orphans, "No edge joins these to another live node.");
  problem(
    "Broken links",
    marks.lineIcon(marks.LINES.broken),
    broken.length,
    missing,
    "These are linked, but missing or gone.",
  );
})();
