// Connects the pointer and the keyboard, and starts the page.
(() => {
  const { network } = camera;
  const [stage, search, menu] = [byId("stage"), byId("search"), byId("edge-menu")];

  function point(pointed) {
    stage.classList.toggle("pointing", !!pointed);
    overlay.show({ pointed });
  }

  network.on("afterDrawing", () => document.body.dataset.ready && overlay.draw());
  network.on("click", ({ pointer }) => {
    const node = overlay.nodeAt(pointer.DOM);
    if (node) panel.pick(node);
    else panel.close();
  });
  network.on("doubleClick", ({ pointer }) => {
    if (overlay.state.selected) camera.frame(graph.withNeighbours(overlay.state.selected), { closest: 2 });
    else network.moveTo({ position: pointer.canvas, scale: Math.min(5, network.getScale() * 2) });
  });
  byId("graph").onpointermove = ({ buttons, offsetX: x, offsetY: y }) =>
    point(buttons ? null : overlay.nodeAt({ x, y }));
  byId("graph").onpointerleave = () => point(null);
  // In a notebook, the wheel scrolls the notebook until the picture has been clicked.
  const passWheel = (event) => parent !== window && !document.hasFocus() && !event.ctrlKey && event.stopPropagation();
  stage.addEventListener("wheel", passWheel, { capture: true, passive: true });
  addEventListener("pointerdown", ({ target }) => {
    if (!menu.contains(target)) menu.open = false;
  });

  byId("zoom-in").onclick = () => camera.zoom(1.5);
  byId("zoom-out").onclick = () => camera.zoom(1 / 1.5);
  byId("fit").onclick = () => camera.fit();
  byId("theme").onclick = theme.toggle;
  addEventListener("themechange", () => {
    marks.readColours();
    network.redraw();
  });
  search.oninput = () => panel.searchFor(search.value);

  const rows = () => [...byId("panel-body").querySelectorAll(".row")];
  const step = (by) => () => (rows()[rows().indexOf(document.activeElement) + by] ?? (by < 0 ? search : null))?.focus();
  const intoPanel = () => byId("panel-body").focus();

  function onKeys(target, actions) {
    target.addEventListener("keydown", (event) => {
      const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing);
      // An action returns false to leave the key to the browser.
      if (plain && Object.hasOwn(actions, event.key) && actions[event.key](event) !== false) event.preventDefault();
    });
  }

  onKeys(window, {
    "/": ({ target }) => target !== search && (search.focus(), search.select()),
    Escape() {
      if (!menu.open) return panel.close();
      menu.open = false;
      menu.firstElementChild.focus();
    },
  });
  onKeys(search, {
    ArrowDown: step(1),
    Enter() {
      if (panel.showing() === "search" && !overlay.state.selected) rows()[0]?.click();
      intoPanel();
    },
  });
  onKeys(byId("panel"), { ArrowDown: step(1), ArrowUp: step(-1) });
  onKeys(stage, {
    ArrowLeft: () => camera.pan(-80, 0),
    ArrowRight: () => camera.pan(80, 0),
    ArrowUp: () => camera.pan(0, -80),
    ArrowDown: () => camera.pan(0, 80),
    "+": () => camera.zoom(1.5),
    "=": () => camera.zoom(1.5),
    "-": () => camera.zoom(1 / 1.5),
    0: () => camera.fit(),
    Enter({ target }) {
      if (target !== stage) return false;
      panel.list({ name: "all", heading: "Every node", nodes: graph.ranked });
      intoPanel();
    },
  });

  // Until somebody takes over, the picture fits its frame. A frame in a hidden tab gets its size only later.
  let touched = false;
  for (const type of ["pointerdown", "keydown", "wheel"])
    addEventListener(type, () => (touched = true), { passive: true });
  new ResizeObserver(() => {
    if (!stage.clientWidth || !stage.clientHeight) return;
    network.setSize("100%", "100%");
    if (!touched) camera.fit({ animated: false });
    document.body.dataset.ready = "true";
    network.redraw();
  }).observe(stage);
})();
