// A canvas over the network, for labels and for whatever is in the spotlight. Pointing redraws only this.
const overlay = (() => {
  const canvas = byId("overlay");
  const context = canvas.getContext("2d");
  const PIXELS_PER_LABEL = 9000;
  const highlighted = graph.nodes.filter((node) => node.highlighted);
  const state = { selected: null, listed: null, pointed: null, labels: [] };
  let scale, origin;

  const spot = (node) => ({ x: origin.x + node.x * scale, y: origin.y + node.y * scale });
  const isStrong = (node) => node === state.selected || !!node.highlighted;
  const among = (nodes) => graph.edges.filter((edge) => nodes.has(edge.source) && nodes.has(edge.target));

  // What stands out, and how much the rest fades.
  function spotlight() {
    const { selected, listed } = state;
    if (selected) return { nodes: new Set(graph.withNeighbours(selected)), edges: selected.edges, veil: 0.8 };
    if (listed) {
      const broken = listed.filter((node) => node.kind === "missing").flatMap((node) => node.edges);
      return {
        nodes: new Set([...listed, ...broken.flatMap((edge) => [edge.source, edge.target])]),
        edges: broken,
        veil: 0.8,
      };
    }
    const nodes = new Set(highlighted.length > 1 ? highlighted : []);
    return { nodes, edges: nodes.size ? among(nodes) : [], veil: 0, bold: true };
  }

  function drawEdge(edge, bold) {
    const [from, to, line] = [spot(edge.source), spot(edge.target), marks.lineOf(edge)];
    const [start, end] = [
      marks.reach(edge.source, scale),
      Math.hypot(to.x - from.x, to.y - from.y) - marks.reach(edge.target, scale) - 1,
    ];
    if (end <= start) return;
    context.save();
    context.translate(from.x, from.y);
    context.rotate(Math.atan2(to.y - from.y, to.x - from.x));
    context.strokeStyle = context.fillStyle = marks.colours[edge.broken ? "missing" : bold ? "ink" : "soft"];
    context.lineWidth = bold ? 2 : line.width * 0.9;
    context.setLineDash(line.dashes ?? []);
    context.stroke(new Path2D(`M${start} 0H${end - (line.arrow ? 5 : 0)}`));
    if (line.arrow) context.fill(new Path2D(`M${end} 0l-8 -3.5v7Z`));
    context.restore();
  }

  function drawNode(node) {
    const { x, y } = spot(node);
    marks.draw(context, node, x, y, Math.max(marks.radius(node, scale), 3), isStrong(node));
  }

  const reachOf = (node) =>
    node === state.selected ? Math.max(marks.radius(node, scale), 3) * 1.8 : marks.reach(node, scale);

  function drawLabels(light) {
    const room = camera.room();
    const labels = new Labels(context, room);
    const inView = (node, { x, y } = spot(node)) => x > 0 && y > 0 && x < room.width && y < room.height;
    const nodes = graph.ranked.filter(
      (node) => graph.shows(node) && inView(node) && (!light.veil || light.nodes.has(node)),
    );
    const edges = (light.veil ? light.edges : graph.edges).filter(
      (edge) => graph.showsEdge(edge) && (inView(edge.source) || inView(edge.target)),
    );
    const most = Math.max(24, (room.width * room.height) / PIXELS_PER_LABEL);
    const crowding = nodes.length / most;
    const roomy = crowding < 1.3;

    const { offsetLeft: x, offsetTop: y, offsetWidth: width, offsetHeight: height } = byId("zoom");
    labels.take({ x, y, width, height });
    if (edges.length < 2 * most) for (const edge of edges) labels.takeLine(spot(edge.source), spot(edge.target));
    for (const node of nodes) {
      const [{ x, y }, reach] = [spot(node), reachOf(node)];
      const precious = isStrong(node) || node.orphan || node.kind === "missing";
      labels.take(
        { x: x - reach, y: y - reach, width: 2 * reach, height: 2 * reach },
        precious ? Labels.TAKEN : node.size,
      );
    }

    function write(node) {
      const strong = isStrong(node);
      const hub = node.kind !== "memory" && node.edges.length > 2 && !roomy;
      const covers = strong ? Labels.TAKEN - 1 : hub ? node.size * (crowding > 6 ? 0.9 : 0.7) : Labels.LINE;
      const margin = crowding > 6 ? 14 : 0; // spreads the few labels that a crowd has room for
      if (graph.shelved.has(node) && !strong) {
        const space = Math.min(260, 10 * Math.floor((camera.pitch * scale - 2 * reachOf(node) - 14) / 10));
        if (space >= 60)
          labels.node(node, spot(node), reachOf(node), {
            covers: 0,
            widths: [space, 100, 60].filter((width) => width <= space),
          });
      } else if (strong || roomy || labels.placed.length < most) {
        labels.node(node, spot(node), reachOf(node), {
          strong,
          covers,
          margin,
          widths: roomy ? [210, 150, 100] : [150],
        });
      }
    }

    // In a crowd, memories and the types of edges wait until there is room to read them.
    const turnOf = (node) => {
      if (node === state.selected) return 0;
      if (node.highlighted || (node.kind === "missing" && crowding < 6)) return 1;
      return graph.shelved.has(node) ? 4 : node.kind === "memory" ? 3 : 2;
    };
    const inTurn = (turn) => nodes.filter((node) => turnOf(node) === turn).forEach(write);
    [0, 1, 2].forEach(inTurn);
    if (roomy || light.veil || scale > 0.9) inTurn(3);
    inTurn(4);
    const named = (roomy || light.veil ? edges : light.edges.filter(graph.showsEdge)).filter(
      ({ type }) => !marks.isPlain(type),
    );
    for (const { types, edge } of byPair(named))
      labels.edge([...types].join(", "), spot(edge.source), spot(edge.target));
    state.labels = labels.placed;
  }

  // Edges between the same two nodes share a line, and so a label.
  function byPair(edges) {
    const pairs = new Map();
    for (const edge of edges) {
      const key = [edge.from, edge.to].sort().join();
      if (!pairs.has(key)) pairs.set(key, { edge, types: new Set() });
      pairs.get(key).types.add(edge.type);
    }
    return pairs.values();
  }

  // The pointed node's whole title, on a plate above everything else.
  function drawPlate(node) {
    const room = camera.room();
    const label = new Labels(context, room).fitted(
      node.label,
      `500 12px ${Labels.FACE}`,
      Math.min(520, room.width - 30),
    );
    const [{ x, y }, width] = [spot(node), label.width + 12];
    if (x < 0 || x > room.width) return;
    const left = Math.max(y > room.height - 150 ? 54 : 4, Math.min(x - width / 2, room.width - width - 4));
    const top = y - reachOf(node) > 34 ? y - reachOf(node) - 30 : y + reachOf(node) + 6;
    context.fillStyle = marks.colours.ink;
    context.beginPath();
    context.roundRect(left, top, width, 24, 6);
    context.fill();
    Object.assign(context, { font: label.font, textBaseline: "middle", fillStyle: marks.colours.ground });
    context.fillText(label.text, left + 8, top + 12.5);
  }

  function draw() {
    const { clientWidth: width, clientHeight: height } = canvas;
    [scale, origin] = [camera.network.getScale(), camera.network.canvasToDOM({ x: 0, y: 0 })];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio }); // clears it
    context.scale(devicePixelRatio, devicePixelRatio);
    const light = spotlight();
    const pointed = state.pointed && graph.shows(state.pointed) ? state.pointed : null;
    byId("graph").style.opacity = 1 - light.veil;
    for (const edge of light.edges.filter(graph.showsEdge)) drawEdge(edge, light.bold);
    for (const edge of pointed?.edges.filter(graph.showsEdge) ?? []) drawEdge(edge, false);
    [...light.nodes, ...(pointed ? graph.withNeighbours(pointed) : [])].filter(graph.shows).forEach(drawNode);
    drawLabels(light);
    if (pointed) drawPlate(pointed);
  }

  // The node whose mark or label is at this point. A near miss counts, since marks can be tiny.
  function nodeAt({ x, y }) {
    if (!origin) return null;
    let [nearest, least] = [null, Infinity];
    for (const node of graph.nodes.filter(graph.shows)) {
      const miss = Math.hypot(spot(node).x - x, spot(node).y - y) - marks.radius(node, scale);
      if (miss < least) [nearest, least] = [node, miss];
    }
    const under = (box) => box.node && x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;
    return least <= 0 ? nearest : (state.labels.find(under)?.node ?? (least < 8 ? nearest : null));
  }

  function show(changes) {
    if (Object.entries(changes).every(([name, value]) => state[name] === value)) return;
    Object.assign(state, changes);
    draw();
  }

  return { state, draw, show, nodeAt };
})();
