// The page's nodes and edges, and the questions that are asked of them.
const byId = (id) => document.getElementById(id);

const graph = (() => {
  const { nodes, edges } = JSON.parse(byId("data").textContent);
  const index = new Map(nodes.map((node) => [node.id, Object.assign(node, { edges: [], tags: node.tags ?? [] })]));
  for (const [id, edge] of edges.entries()) {
    Object.assign(edge, { id, source: index.get(edge.from), target: index.get(edge.to) });
    for (const end of new Set([edge.source, edge.target])) end.edges.push(edge);
  }
  for (const node of nodes.filter(({ kind }) => kind === "memory")) {
    node.label = node.label.replace(/\[\[(?:[^[\]|]*\|)?([^[\]]*)(?:\]\]|$)/g, "$1"); // a [[link]] reads as its name
  }
  const weight = (node) => (node.highlighted ? 100 : 0) + (node.kind === "memory" ? 0 : 30) + node.size;
  const ranked = [...nodes].sort((a, b) => weight(b) - weight(a));

  const shelved = new Set(nodes.filter((node) => node.edges.every((edge) => edge.source === edge.target)));

  const hiddenKinds = new Set();
  const hiddenTypes = new Set();
  const shows = (node) => !hiddenKinds.has(node.kind);
  const showsEdge = (edge) => !hiddenTypes.has(edge.type) && shows(edge.source) && shows(edge.target);
  const far = (edge, node) => (edge.source === node ? edge.target : edge.source);
  const withNeighbours = (node) => [node, ...node.edges.filter(showsEdge).map((edge) => far(edge, node))];

  // Case and accents do not matter.
  const fold = (text) =>
    text
      .normalize("NFKD")
      .replace(/[\u0300-\u036f]/g, "")
      .toLowerCase();

  // The nodes that hold every word, those with the words in their title first. A query of "#name" finds that tag.
  function search(query) {
    const wanted = fold(query).trim();
    const words = wanted.split(/\s+/);
    const tagged = ranked.filter((node) => node.tags.some((tag) => `#${fold(tag)}` === wanted));
    if (tagged.length) return tagged;
    const tiers = [[], [], [], []];
    for (const node of ranked) {
      const tags = node.tags.map((tag) => `#${tag}`);
      node.foldedLabel ??= fold(node.label);
      node.folded ??= fold([node.label, node.text, node.type, node.status, node.path, ...tags].join("\n"));
      if (node.foldedLabel === wanted || node.id === wanted) tiers[0].push(node);
      else if (node.foldedLabel.startsWith(wanted)) tiers[1].push(node);
      else if (words.every((word) => node.foldedLabel.includes(word))) tiers[2].push(node);
      else if (words.every((word) => node.folded.includes(word))) tiers[3].push(node);
    }
    return tiers.flat();
  }

  return {
    nodes,
    edges,
    index,
    ranked,
    shelved,
    hiddenKinds,
    hiddenTypes,
    shows,
    showsEdge,
    far,
    withNeighbours,
    fold,
    search,
  };
})();
