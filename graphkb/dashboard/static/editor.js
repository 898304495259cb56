// The form for a new node, or for changing one.
import { get, isStale, send } from "./api.js";
import { button, field, fill, h } from "./dom.js";
import { isChanged, mayDiscard, watched } from "./drafts.js";
import { announce, form } from "./feedback.js";
import { place } from "./place.js";

function outcome({ status, conflicts: [conflict] = [], similar: [similar] = [] }) {
  if (status === "duplicate") return "That was remembered already.";
  if (conflict) return `Added. It may contradict “${conflict.text}”. See Lint.`;
  return similar ? `Added. It may repeat “${similar.text}”. See Lint.` : "Added.";
}

/** What somebody else has made of the node meanwhile. */
function rival(node, replace) {
  const labels = [node.kind === "document" && node.title, node.origin, node.status, node.tags.map((tag) => `#${tag}`)];
  return [
    h("p.note", null, ["It is now:", ...labels.flat().filter(Boolean)].join(" ")),
    h("pre", { dir: "auto", tabindex: 0 }, node.content),
    button("Save mine over it", replace),
  ];
}

/** The node as it is now, or the last of those that have replaced it. */
async function latest(id, passed = []) {
  const node = await get(`nodes/${id}`);
  return node.replaced_by && !passed.includes(id) ? latest(node.replaced_by, [...passed, id]) : node;
}

/** `done` is called with the id to show afterwards. */
export function editor(kind, node, done) {
  const line = (value, more) => h("input", { value: value ?? "", autocomplete: "off", dir: "auto", ...more });
  const inputs = {
    title: line(node?.title, { required: true, maxlength: 500 }),
    source: line(node?.origin),
    tags: line(node?.tags.join(", ")),
    content: h("textarea", { value: node?.content ?? "", required: kind === "memory", dir: "auto" }),
  };
  const theirs = h("div.rival");
  const { project_id } = place;
  let target = node; // what a save goes over

  async function save() {
    // A field tidies what it is given, such as line ends, so only those that were touched are sent.
    const touched = Object.fromEntries(
      Object.entries(inputs)
        .filter(([, input]) => isChanged(input))
        .map(([name, { value }]) => [name, value]),
    );
    if (node) {
      const { id, version } = target;
      announce("Saved.", await send("PUT", `nodes/${id}`, null, { ...touched, version }).catch(explain));
      return done(id);
    }
    const reply = await send("POST", kind === "document" ? "kb" : "memory", null, { project_id, ...touched });
    announce(outcome(reply), { note: reply.note });
    return done(reply.id ?? reply.headers.get("Graphkb-Node"));
  }

  async function explain(error) {
    if (!isStale(error)) throw error;
    const now = await latest(target.id);
    const replace = () => {
      target = now;
      element.requestSubmit();
    };
    const isLive = now.state === "live";
    fill(theirs, isLive && rival(now, replace));
    const fate = now.id === node.id ? "changed" : isLive ? "replaced" : "replaced by one that is gone,";
    throw new Error(`Not saved: this ${kind} was ${fate} while you were editing. Your text is still above.`);
  }

  const cancel = () => mayDiscard(element) && done(place.id);
  const tags = field("Tags", inputs.tags, "With commas between");
  const fields = node?.path
    ? [h("p.note", null, `Its text comes from ${node.path}. To change that, edit the file and ingest it again.`), tags]
    : [
        kind === "document" && field("Title", inputs.title),
        field("Text", inputs.content, "Markdown. [[Name]] links to a document or entity."),
        kind === "document" ? field("Source", inputs.source, "Optional") : tags,
      ];
  const heading = h("h2", null, node ? `Edit ${kind === "entity" || node.path ? node.title : kind}` : `New ${kind}`);
  const buttons = [
    button("Cancel", cancel),
    button("Save", null, { kind: "primary", type: "submit", title: "Ctrl+Enter" }),
  ];
  const element = watched(form("editor", [heading, fields], buttons, save));
  element.lastChild.before(theirs);
  element.onkeydown = (event) => {
    if (event.key === "Escape" && !event.isComposing) cancel();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
  };
  return element;
}
