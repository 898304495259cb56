// Building elements. A string is always added as text, never as markup.
export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter(Boolean);

/** `h("a.row", { href }, "words")`. An attribute that is false, and a child that is empty, are left out. */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on") || key === "value") element[key] = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...present(children));

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("aria-hidden", "true");
  svg.dataset.icon = name;
  use.setAttribute("href", `#i-${name}`);
  svg.append(use);
  return svg;
}

export const button = (label, onclick, { glyph, kind = "plain", ...more } = {}) =>
  h(`button.button.${kind}`, { type: "button", onclick, ...more }, glyph && icon(glyph), h("span", null, label));

export const tool = (label, glyph, onclick, more) =>
  h("button.tool", { type: "button", onclick, "aria-label": label, title: label, ...more }, icon(glyph));

export const blank = (glyph, heading, words, ...actions) =>
  h("div.blank", null, icon(glyph), h("h2", null, heading), h("p", null, words), h("div.actions", null, actions));

export const field = (label, control, hint) =>
  h("label.field", null, h("span", null, label, hint && h("small", null, hint)), control);

export const pageHead = (title, words, ...controls) =>
  h(
    "header.page-head",
    null,
    h("div", null, h("h1", null, title), h("p", null, words)),
    h("div.actions", null, controls),
  );

export function searchBox(label, value, onsearch, glyph = "search") {
  let timer;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => input.isConnected && onsearch?.(input.value), 180);
  };
  const words = { "aria-label": label, placeholder: label, autocomplete: "off", spellcheck: "false", maxlength: 1000 };
  const input = h("input", { type: "search", value: value ?? "", oninput, ...words });
  const key = onsearch && h("kbd", { "aria-hidden": "true" }, "/");
  const show = (words) => document.activeElement === input || (input.value = words ?? ""); // never over typing
  return { input, show, element: h("div.search", { role: "search" }, icon(glyph), input, key) };
}

export const PAGE = 30;

export function pager(page, total, turn) {
  const [first, last] = [(page - 1) * PAGE + 1, Math.min(page * PAGE, total)];
  // Unlike a disabled button, these keep the focus.
  const step = (label, glyph, to, atEnd) =>
    tool(label, glyph, () => atEnd || turn(to), { "aria-disabled": atEnd && "true", "data-key": glyph });
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span", null, `${number(first)}–${number(last)} of ${number(total)}`),
    total > PAGE && [
      step("Previous page", "left", page - 1, page === 1),
      step("Next page", "right", page + 1, last === total),
    ],
  );
}

/** Redraws part of the page, and gives the focus back to the control with the same `data-key`. */
export function keepingFocus(container, draw) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  draw();
  if (key) container.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

const PLURALS = { memory: "memories", entity: "entities" };
export const number = (count) => count.toLocaleString("en");
export const plural = (noun) => PLURALS[noun] ?? `${noun}s`;
export const counted = (count, noun) => `${number(count)} ${count === 1 ? noun : plural(noun)}`;
export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/** Without set-up, everybody writes as "default", which says nothing. */
export const byline = (author) => author !== "default" && `by ${author}`;
export const facts = (...some) =>
  h(
    "p.facts",
    null,
    some.filter(Boolean).map((fact) => h("span", null, fact)),
  );

export function when(iso) {
  const [moment, now] = [new Date(iso), new Date()];
  const minutes = Math.floor((now - moment) / 60_000);
  const year = moment.getFullYear() === now.getFullYear() ? undefined : "numeric";
  const recent = minutes < 1 ? "just now" : minutes < 60 ? `${minutes} min ago` : `${Math.floor(minutes / 60)} h ago`;
  const shown =
    minutes >= -1 && minutes < 24 * 60
      ? recent
      : moment.toLocaleDateString([], { day: "numeric", month: "short", year });
  return h("time", { datetime: iso, title: moment.toLocaleString() }, shown);
}
