// What is wrong with the project, and what to do about each thing.
/** @import { Child, Describers, Finding, FindingLists, Findings, InFile, InText, Named, Versions, View } from "./types.js" */
import { get, send } from "./api.js";
import { blank, button, counted, facts, fill, h, icon, number, pageHead, tool } from "./dom.js";
import { action, announce, loader, toast } from "./feedback.js";
import { merge } from "./merge.js";
import { kindOf, nodeLink, place, refresh } from "./place.js";

// Their remedies are worded for assistants. Buttons and headings say them here.
const OWN_REMEDY = ["duplicates", "conflicts", "secrets"];

const FIRST_SHOWN = 5;
const MORE_SHOWN = 30;

/** @param {InFile} found */
const at = ({ path, line }) => path && `${path.split(/[\\/]/).slice(-2).join("/")}${line ? `:${line}` : ""}`;

/** @param {InText} found */
const holder = (found) => nodeLink(found.source, found.source_title || at(found) || found.source);

/** @type {(id: string, title: string, seen: number) => HTMLElement} */
const withDelete = (id, title, seen) => {
  const remove = action(async () => {
    announce(`Deleted “${title}”.`, await send("DELETE", `nodes/${id}`, { seen }));
    await refresh();
  });
  return h("div.finding", null, nodeLink(id, title), tool(`Delete ${title}`, "delete", remove, { title: "Delete" }));
};

/** @type {(found: Named, versions: Versions) => Child[]} */
const alone = ({ id, title }, versions) => [withDelete(id, title, versions[id])];

/** @type {(subject: Child, label: string, work: () => unknown) => HTMLElement} */
const withButton = (subject, label, work) => h("div.finding", null, subject, button(label, action(work)));

/** @param {InText} found */
async function connect({ source, target }) {
  await send("POST", "edges", null, { project_id: place.project_id, source, target });
  toast("Linked.");
  await refresh();
}

/**
 * For each kind: its heading, what it means, and a finding's subject and particulars.
 * @type {Describers}
 */
const KINDS = {
  secrets: [
    "Stored credentials",
    "Change each where it was issued. Then erase them with graphkb purge --credentials.",
    ({ id, kinds, where }) => [
      kindOf(id) ? nodeLink(id, id) : h("span.node", null, id),
      kinds.join(", "),
      where === "history" && "only in its history",
    ],
  ],
  broken_links: [
    "Broken links",
    "They lead to something that is not there.",
    (found) => [
      h("div.pair", null, holder(found), icon("arrow"), h("span.node.missing", null, h("span", null, found.target))),
      found.source_title && at(found),
      found.problem,
      found.did_you_mean.length > 0 && `did you mean ${found.did_you_mean.join(" or ")}?`,
    ],
  ],
  conflicts: [
    "Conflicts",
    "Memories that contradict each other, the older first. Delete whichever is no longer true.",
    ({ older, newer }, versions) => [[older, newer].map(({ id, text }) => withDelete(id, text, versions[id]))],
  ],
  duplicates: [
    "Duplicates",
    "Memories that say the same. Merge them into one.",
    ({ ids, text, omitted }) => [
      withButton(nodeLink(ids[0], text), "Merge", () => merge(ids)),
      `stored ${number(ids.length + omitted)} times`,
    ],
  ],
  changed_files: [
    "Changed files",
    "They are no longer as they were read.",
    ({ id, title, path, problem }) => [
      nodeLink(id, title),
      at({ path }),
      problem === "gone" ? "the file is gone" : "the file has changed",
    ],
  ],
  unlinked_mentions: [
    "Unlinked mentions",
    "Texts that name something without linking to it.",
    (found) => [
      withButton(
        h("div.pair", null, holder(found), h("small", null, "mentions"), nodeLink(found.target, found.target_title)),
        "Link",
        () => connect(found),
      ),
    ],
  ],
  orphans: ["Orphans", "Nothing links to or from them.", alone],
  stale_sources: ["Stale sources", "Unlinked, and not read for 90 days.", alone],
};

/** @type {View} */
export function lint(root) {
  const results = h("div.findings", null, h("p.note", null, "Checking…"));
  const load = loader(results);
  /** @type {Record<string, number>} How many of each kind are shown, so that a deletion keeps the reader's place. */
  const opened = {};
  /** @type {(offset?: number) => Promise<Findings>} */
  const read = (offset) => get("findings", { project_id: place.project_id, offset });
  const fix = action(async () => {
    const fixed = await send("POST", "findings/fix", { project_id: place.project_id });
    const nouns = { broken_links: "broken link", duplicates: "duplicate", changed_files: "changed file" };
    const done = Object.entries(nouns)
      .filter(([kind]) => fixed[kind])
      .map(([kind, noun]) => counted(fixed[kind], noun));
    toast(
      done.length
        ? `Fixed ${done.join(", ")}. History can undo it.`
        : "Nothing here can be fixed without your judgement.",
    );
    await refresh();
  });
  const title = "Merges sure repeats, rereads changed files, and moves or drops broken hand-made links";
  const fixer = button("Fix what is safe", fix, { kind: "primary", title, hidden: true });
  fill(
    root,
    h("div.page", null, pageHead("Lint", "What needs attention in this project and in global.", fixer), results),
  );

  /** @param {Findings} found */
  function draw(found) {
    const kinds = /** @type {(keyof Finding)[]} */ (Object.keys(KINDS)).filter((kind) => found.totals[kind]);
    fixer.hidden = !kinds.length;
    if (!kinds.length)
      return fill(results, blank("check", "Nothing to mend", "No broken links, orphans, duplicates or conflicts."));
    fill(
      results,
      kinds.map((kind) => section(kind, found, read, opened)),
      found.note && h("p.note", null, found.note),
    );
  }

  return () => load(read, draw);
}

/**
 * @template {keyof Finding} K
 * @param {K} kind
 * @param {Findings} found
 * @param {(offset: number) => Promise<Findings>} read
 * @param {Record<string, number>} opened
 */
function section(kind, found, read, opened) {
  const [heading, meaning, describe] = KINDS[kind];
  /** @param {FindingLists} lists */
  const ofKind = (lists) => lists[kind];
  const known = ofKind(found).slice();
  const list = h("ul");
  const versions = { ...found.versions };
  let total = found.totals[kind];
  // A remedy that all of them share is given once.
  const shared = known.every(({ remedy }) => remedy === known[0].remedy) && known[0].remedy;

  /** @param {number} count */
  function show(count) {
    for (const each of known.slice(list.children.length, list.children.length + count)) {
      const [subject, ...particulars] = describe(each, versions);
      list.append(
        h(
          "li",
          null,
          subject,
          particulars.length > 0 && facts(...particulars),
          each.remedy !== shared && !OWN_REMEDY.includes(kind) && h("p.remedy", null, each.remedy),
        ),
      );
    }
    more.hidden = list.children.length >= total;
    fill(more, `Show more (${number(total - list.children.length)} left)`);
  }

  const showMore = action(async () => {
    if (known.length < Math.min(total, list.children.length + MORE_SHOWN)) {
      const next = await read(known.length);
      known.push(...ofKind(next));
      Object.assign(versions, next.versions);
      total = next.totals[kind];
    }
    show(MORE_SHOWN);
    opened[kind] = list.children.length;
  });
  const more = h("button.more", { type: "button", onclick: showMore });
  show(opened[kind] ?? FIRST_SHOWN);
  const head = h(
    "header",
    null,
    h("h2", null, heading, h("small", null, number(total))),
    h("p", null, meaning, " ", shared && !OWN_REMEDY.includes(kind) && h("span.remedy", null, shared)),
  );
  return h("section.card", { "aria-label": heading }, head, list, more);
}
