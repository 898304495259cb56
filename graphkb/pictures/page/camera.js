// The vis network, which draws the nodes and edges and handles dragging and zooming, and where it looks.
const camera = (() => {
  const stage = byId("stage");
  const crowded = graph.edges.length > 1500;
  const still = crowded || matchMedia("(prefers-reduced-motion: reduce)").matches;

  // The layout is wide, so on an upright screen its connected part lies on its side, above the rest.
  const joined = graph.nodes.filter((node) => !graph.shelved.has(node));
  if (joined.length && stage.clientHeight > 1.15 * stage.clientWidth) {
    const alone = [...graph.shelved];
    for (const node of joined) [node.x, node.y] = [node.y, node.x];
    const { left, right, bottom } = bounds(joined);
    const step = Math.max(40, (right - left) / 16);
    const columns = alone.length <= 4 ? 1 : Math.max(Math.floor((right - left) / step), Math.ceil(alone.length ** 0.5));
    for (const [seat, node] of alone.entries()) {
      node.x = left + step * (1 + (seat % columns));
      node.y = bottom + step * (2 + Math.floor(seat / columns));
    }
  }

  // The space that each node on the shelf has to its right, for its label.
  const [first, second] = graph.shelved;
  const pitch = second && second.y === first.y ? second.x - first.x : Infinity;

  function ctxRenderer({ ctx, id, x, y }) {
    const node = Object.assign(graph.index.get(id), { x, y }); // it may have been dragged
    const scale = ctx.getTransform().a / devicePixelRatio;
    const side = (2 * marks.reach(node, scale)) / scale;
    return {
      drawNode: () => marks.draw(ctx, node, x, y, marks.radius(node, scale) / scale),
      nodeDimensions: { width: side, height: side },
    };
  }

  function visEdge(edge) {
    const { rgb, alpha, width, arrow, dashes = false } = marks.lineOf(edge);
    const color = `rgba(${rgb},${edge.broken ? alpha : alpha * Math.min(1, 3500 / graph.edges.length)})`;
    const arrows = { to: { enabled: arrow && !crowded, scaleFactor: 0.4 } };
    return { id: edge.id, from: edge.from, to: edge.to, color, width, dashes, arrows };
  }

  const nodes = new vis.DataSet(graph.nodes.map(({ id, x, y, size }) => ({ id, x, y, size })));
  const edges = new vis.DataSet(graph.edges.map(visEdge));
  const network = new vis.Network(
    byId("graph"),
    { nodes, edges },
    {
      nodes: { shape: "custom", ctxRenderer, chosen: false },
      edges: { smooth: false, chosen: false, arrowStrikethrough: false, selfReference: { size: 9 } },
      layout: { improvedLayout: false },
      physics: false,
      interaction: { selectConnectedEdges: false, hideEdgesOnDrag: crowded, hideEdgesOnZoom: crowded },
    },
  );
  byId("graph").firstChild.removeAttribute("tabindex");

  function bounds(some) {
    const [xs, ys] = [some.map((node) => node.x), some.map((node) => node.y)];
    return { left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) };
  }

  // The part of the stage that the panel does not cover.
  function room() {
    const { hidden, offsetLeft, offsetTop } = byId("panel");
    return {
      width: (!hidden && offsetLeft) || stage.clientWidth,
      height: (!hidden && offsetTop) || stage.clientHeight,
    };
  }

  // Brings the nodes into the uncovered part, no larger than `closest`.
  function frame(some, { closest = 1.3, animated = true } = {}) {
    if (!some.length || !stage.clientWidth) return;
    const { left, top, bottom, ...rest } = bounds(some);
    const right = Math.max(
      rest.right,
      ...some.filter((node) => graph.shelved.has(node)).map(({ x }) => x + Math.min(pitch, 230) / 2),
    );
    const { width, height } = room();
    const margin = Math.min(90, width / 12);
    const fitting = Math.min((width - 2 * margin) / (right - left), (height - 64) / (bottom - top));
    const scale = Math.max(0.02, Math.min(closest, fitting || closest));
    const position = {
      x: (left + right + (stage.clientWidth - width) / scale) / 2,
      y: (top + bottom + (stage.clientHeight - height) / scale) / 2,
    };
    network.moveTo({ position, scale, animation: animated && !still && { duration: 280 } });
  }

  function sees(node) {
    const { x, y } = network.canvasToDOM(node);
    const { width, height } = room();
    return x > 16 && y > 16 && x < width - 16 && y < height - 16;
  }

  function pan(right, down) {
    const [{ x, y }, scale] = [network.getViewPosition(), network.getScale()];
    network.moveTo({ position: { x: x + right / scale, y: y + down / scale } });
  }

  function applyFilters() {
    const changed = (set, items, isHidden) =>
      items
        .filter((item) => isHidden(item) !== !!set.get(item.id).hidden)
        .map((item) => ({ id: item.id, hidden: isHidden(item) }));
    nodes.update(changed(nodes, graph.nodes, (node) => !graph.shows(node)));
    edges.update(changed(edges, graph.edges, (edge) => graph.hiddenTypes.has(edge.type)));
  }

  const fit = (options) => frame(graph.nodes.filter(graph.shows), options);
  const zoom = (factor) => network.moveTo({ scale: Math.min(5, Math.max(0.02, network.getScale() * factor)) });

  return { network, pitch, room, frame, fit, sees, pan, zoom, applyFilters };
})();
