// How a node and an edge look, on the canvas and in the legend.
const marks = (() => {
  const CIRCLE = "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0Z";
  const KINDS = {
    entity: { one: "Entity", many: "Entities", outline: CIRCLE },
    memory: { one: "Memory", many: "Memories", outline: "M0-1.15 1.15 0 0 1.15-1.15 0Z" },
    document: {
      one: "Document",
      many: "Documents",
      outline: "M-.6-.9H.6Q.9-.9.9-.6V.6Q.9.9.6.9H-.6Q-.9.9-.9.6V-.6Q-.9-.9-.6-.9Z",
    },
    source: { one: "Source", many: "Sources", outline: "M0-1.15 1.15.85H-1.15Z" },
    missing: {
      one: "Missing",
      many: "Missing",
      outline: "M-1-.55-.55-1 0-.45.55-1 1-.55.45 0 1 .55.55 1 0 .45-.55 1-1 .55-.45 0Z",
    },
  };
  const paths = Object.fromEntries(Object.entries(KINDS).map(([kind, { outline }]) => [kind, new Path2D(outline)]));

  // These colours suit both themes, so that a change of theme need not touch thousands of edges.
  const LINES = {
    about: { rgb: "132,143,160", alpha: 0.45, width: 1, arrow: false },
    links_to: { rgb: "132,143,160", alpha: 0.6, width: 1, arrow: true },
    named: { rgb: "112,132,170", alpha: 0.85, width: 1.4, arrow: true },
    broken: { rgb: "226,76,70", alpha: 1, width: 1.5, arrow: true, dashes: [5, 4] },
  };
  const isPlain = (type) => type === "about" || type === "links_to";
  const lineOf = ({ type, broken }) => LINES[broken ? "broken" : isPlain(type) ? type : "named"];

  const colours = {};
  function readColours() {
    const style = getComputedStyle(document.documentElement);
    for (const name of [...Object.keys(KINDS), "ground", "ink", "soft"]) {
      colours[name] = style.getPropertyValue(`--${name}`).trim();
    }
  }
  readColours();

  // In pixels. Marks change less than the zoom does: zooming in makes room, and zooming out loses none of them.
  const least = (node) => (node.kind === "missing" || node.highlighted ? 4 : node.orphan ? 2.8 : 1.5);
  const radius = (node, scale) => Math.max(node.size * scale ** (scale < 1 ? 0.8 : 0.4), least(node));
  const reach = (node, scale) => radius(node, scale) * (node.orphan || node.highlighted ? 1.8 : 1.1);

  function draw(context, node, x, y, size, ringed = node.highlighted) {
    context.save();
    context.translate(x, y);
    context.scale(size, size);
    if (ringed || node.orphan) {
      context.beginPath();
      context.arc(0, 0, node.orphan ? 1.8 : 1.55, 0, 2 * Math.PI);
      context.fillStyle = colours.ground;
      context.fill();
      context.lineWidth = Math.min(0.3, 2 / node.size);
      context.strokeStyle = ringed ? colours.ink : colours.missing;
      context.stroke();
    }
    context.fillStyle = colours[node.kind];
    context.fill(paths[node.kind]);
    context.restore();
  }

  function icon(...shapes) {
    const make = (tag, attributes) => {
      const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
      for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
      return made;
    };
    const svg = make("svg", { class: "mark", viewBox: "-1.3 -1.3 2.6 2.6", "aria-hidden": true });
    svg.append(...shapes.map((shape) => make("path", { "stroke-width": 0, ...shape })));
    return svg;
  }

  const kindIcon = (kind) => icon({ d: KINDS[kind].outline, style: `fill: var(--${kind})` });
  const orphanIcon = () =>
    icon(
      { d: CIRCLE, transform: "scale(1.12)", "stroke-width": 0.22, style: "stroke: var(--missing)" },
      { d: CIRCLE, transform: "scale(.5)", style: "fill: var(--soft)" },
    );
  function lineIcon({ rgb, alpha, width, arrow, dashes }) {
    const d = (dashes ? "M-1.2 0h.35M-.15 0h.35" : "M-1.2 0H1.2") + (arrow ? "M.5-.6 1.2 0 .5.6" : "");
    return icon({ d, stroke: `rgba(${rgb},${alpha})`, "stroke-width": width / 4 });
  }

  return { KINDS, LINES, colours, readColours, isPlain, lineOf, radius, reach, draw, kindIcon, orphanIcon, lineIcon };
})();
