// Writes labels where there is room for them, so that none covers another. Zooming in makes room for more.
class Labels {
  static CELL = 3; // pixels
  // A cell holds how much it matters that it stays uncovered. A mark counts as the size of its node.
  static LINE = 1;
  static TAKEN = 255;
  static FACE = getComputedStyle(document.body).fontFamily;
  static measured = new Map();

  constructor(context, { width, height }) {
    Object.assign(this, { context, width, height, columns: Math.ceil(width / Labels.CELL) + 1, placed: [] });
    this.cells = new Uint8Array(this.columns * (Math.ceil(height / Labels.CELL) + 1));
  }

  // Whether `visit` holds for the start and end of each row of cells under the box.
  everyRow({ x, y, width, height }, visit) {
    const cell = (value, most) => Math.floor(Math.min(Math.max(value, 0), most) / Labels.CELL);
    const [first, last] = [cell(x, this.width), cell(x + width, this.width)];
    for (let row = cell(y, this.height); row <= cell(y + height, this.height); row++) {
      if (!visit(row * this.columns + first, row * this.columns + last + 1)) return false;
    }
    return true;
  }

  take(box, level = Labels.TAKEN) {
    this.everyRow(box, (start, end) => {
      for (let at = start; at < end; at++) this.cells[at] = Math.max(this.cells[at], level);
      return true;
    });
  }

  takeLine(from, to) {
    const steps = Math.min(Math.hypot(to.x - from.x, to.y - from.y) / Labels.CELL, 2000);
    for (let step = 0; step < steps; step++) {
      const [x, y] = [from.x + ((to.x - from.x) * step) / steps, from.y + ((to.y - from.y) * step) / steps];
      this.take({ x, y, width: 0, height: 0 }, Labels.LINE);
    }
  }

  isFree(box, tolerated) {
    const inside = box.x >= 2 && box.y >= 2 && box.x + box.width < this.width && box.y + box.height < this.height;
    return (
      inside &&
      this.everyRow(box, (start, end) => {
        for (let at = start; at < end; at++) if (this.cells[at] > tolerated) return false;
        return true;
      })
    );
  }

  // As much of the text as fits the width, cut at a word if one ends near there.
  fitted(text, font, most) {
    const key = `${font} ${most} ${text}`;
    if (!Labels.measured.has(key)) {
      this.context.font = font;
      const widthOf = (some) => this.context.measureText(some).width;
      const letters = [...text];
      let shown = text;
      for (let count = letters.length; count > 1 && widthOf(shown) > most;) {
        count = Math.min(count - 1, Math.floor((count * most) / widthOf(shown)));
        shown =
          letters
            .slice(0, count)
            .join("")
            .replace(/[\s,.:;]+\S{0,4}$/, "") + "…";
      }
      Labels.measured.set(key, { text: shown, font, width: widthOf(shown) + 4, height: 14 });
    }
    return Labels.measured.get(key);
  }

  // Tries each side of the mark, then a shorter text, then covering lines, and at last what matters up to `covers`.
  node(node, { x, y }, reach, { covers, strong, widths, margin }) {
    const minor = node.kind === "memory" && !strong;
    const font = `${strong ? 600 : minor ? 400 : 500} ${minor ? 11 : 12}px ${Labels.FACE}`;
    const colour = marks.colours[node.kind === "missing" ? "missing" : minor ? "soft" : "ink"];
    const gap = reach + Labels.CELL + 0.1;
    for (const tolerated of new Set([0, Labels.LINE, covers])) {
      for (const most of widths) {
        const label = this.fitted(node.label, font, most);
        const { width, height } = label;
        const [below, above] = [
          [x - width / 2, y + gap],
          [x - width / 2, y - gap - height],
        ];
        const [right, left] = [
          [x + gap, y - height / 2],
          [x - gap - width, y - height / 2],
        ];
        const corners = [below, above].flatMap(([, top]) => [
          [x - reach, top],
          [x + reach - width, top],
        ]);
        const [only] = node.edges.length === 1 ? node.edges : [];
        const outward = only && graph.far(only, node).x > node.x ? [left, right] : [right, left];
        const sides = node.edges.length > 1 ? [below, above, ...outward] : [...outward, below, above];
        const boxes = (!graph.shelved.has(node) || strong ? [...sides, ...corners] : [right]).map(([x, y]) => ({
          x,
          y,
          width,
          height,
        }));
        const box = boxes.find((each) => this.isFree(each, tolerated));
        if (box) return this.write({ ...label, ...box, node }, colour, margin);
      }
    }
  }

  edge(text, from, to) {
    const label = this.fitted(text, `italic 10.5px ${Labels.FACE}`, 130);
    const [across, down] = [to.x - from.x, to.y - from.y];
    if (Math.abs(across) < label.width + 40 && Math.abs(down) < 55) return;
    for (const part of [0.5, 0.62, 0.38]) {
      const box = { ...label, x: from.x + across * part - label.width / 2, y: from.y + down * part - label.height / 2 };
      if (this.isFree(box, Labels.LINE)) return this.write(box, marks.colours.soft);
    }
  }

  // Fades what is under a label, which would otherwise show between its letters.
  plate({ x, y, width, height }) {
    const { context } = this;
    context.save();
    Object.assign(context, { fillStyle: marks.colours.ground, globalAlpha: 0.9 });
    context.beginPath();
    context.roundRect(x - 1, y, width + 2, height, 4);
    context.fill();
    context.restore();
  }

  write(label, colour, margin = 0) {
    const { context } = this;
    const where = [label.text, label.x + 2, label.y + label.height / 2 + 0.5];
    Object.assign(context, { font: label.font, textBaseline: "middle", lineJoin: "round", lineWidth: 4 });
    Object.assign(context, { strokeStyle: marks.colours.ground, fillStyle: colour });
    if (!label.node || !this.isFree(label, Labels.LINE)) this.plate(label);
    context.strokeText(...where);
    context.fillText(...where);
    const [x, y] = [label.x - 2 - margin, label.y - margin];
    this.take({ x, y, width: label.width + 4 + 2 * margin, height: label.height + 2 * margin });
    this.placed.push(label);
  }
}
