// A node's earlier versions, any of which can be brought back.
import { get, send } from "./api.js";
import { button, byline, facts, fill, h, icon, number, when } from "./dom.js";
import { action, loader, toast } from "./feedback.js";
import { refresh } from "./place.js";

const STATES = { forgotten: "deleted", replaced: "replaced", missing: "removed" };

export function versions(node) {
  const list = h("div");
  const load = loader(list);

  function items({ versions: found, omitted }) {
    const older = action(async () =>
      more.replaceWith(...items(await get(`nodes/${node.id}/versions`, { until: omitted }))),
    );
    const more = omitted > 0 && button("Earlier versions", older);
    return [...found.toReversed().map((each) => version(node, each)), more].filter(Boolean);
  }

  const ontoggle = ({ target }) =>
    target.open &&
    load(
      () => get(`nodes/${node.id}/versions`),
      (found) => fill(list, items(found)),
    );
  return h(
    "details.versions",
    { ontoggle },
    h("summary", null, icon("right"), "Versions", h("small", null, number(node.version))),
    list,
  );
}

function version(node, { version, text, author, time, state, reason, partial, status, tags }) {
  const restore = action(async () => {
    const { notes } = await send("POST", `nodes/${node.id}/restore`, null, { version, seen: node.version });
    toast([`Restored version ${version}.`, ...notes].join(" "));
    await refresh();
  });
  const isCurrent = version === node.version;
  const what = STATES[state] ?? (version === 1 ? "added" : "changed");
  return h(
    "div.version",
    null,
    h(
      "header",
      null,
      h("strong", null, `Version ${version}`),
      facts(what, when(time), byline(author), status, ...tags.map((tag) => `#${tag}`)),
      isCurrent && h("span.type", null, "current"),
      !isCurrent &&
        state === "live" &&
        node.may_change &&
        button("Restore", restore, { glyph: "undo", "aria-label": `Restore version ${version}` }),
    ),
    reason && h("p.note", null, reason),
    state === "live" && text && h("pre", { dir: "auto" }, text),
    state === "live" && partial && h("p.note", null, "This is only its start. Restoring brings back all of it."),
  );
}
