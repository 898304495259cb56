// The dialog that merges memories into one.
/** @import { Child, Stored } from "./types.js" */
import { get, isStale, send } from "./api.js";
import { counted, field, fill, h, icon, when } from "./dom.js";
import { announce, ask } from "./feedback.js";
import { place, refresh } from "./place.js";

/** @param {Stored} memory */
const quoted = ({ content, expires_at, state }) =>
  h(
    "li",
    { dir: "auto" },
    content,
    state !== "live" && h("small", null, " · no longer there"),
    state === "live" && expires_at && h("small", null, " · expires ", when(expires_at)),
  );

/**
 * Offer the expiries among them, the latest first. Never is the latest. One that was chosen stays on offer.
 * @type {(memories: Stored[], chosen: string) => Child}
 */
function lives(memories, chosen) {
  const dates = memories.map(({ expires_at }) => expires_at ?? "never");
  /** @param {string} value */
  const words = (value) => (value === "never" ? "Never" : new Date(value).toLocaleString());
  const offered = new Set([...dates.sort().reverse(), chosen].filter(Boolean));
  return [...offered].map((value) => h("option", { value, selected: value === chosen }, words(value)));
}

/** @param {string[]} ids */
export async function merge(ids) {
  let chosen = "";
  const [list, expires] = [h("ul"), h("select")];
  expires.onchange = () => {
    chosen = expires.value;
  };
  const choice = field("Expires", h("span.select", null, expires, icon("down")));
  /** @type {Stored[]} */
  let memories = [];

  async function read() {
    memories = await Promise.all(ids.map((id) => get(`nodes/${id}`)));
    fill(list, memories.map(quoted));
    fill(expires, lives(memories, chosen));
    choice.hidden = expires.length < 2;
  }

  /** @type {(error: unknown) => Promise<never>} */
  async function explain(error) {
    if (!isStale(error)) throw error;
    await read();
    throw new Error("Not merged: one of them was changed meanwhile. They now read as above. Check your text first.");
  }

  await read();
  const text = h("textarea", { value: memories.at(-1)?.content, required: true, rows: 4, dir: "auto" });
  const body = [list, field("Keep this in their place", text), choice];
  ask(`Merge ${counted(ids.length, "memory")}`, body, "Merge", "primary", async () => {
    const given = {
      project_id: place.project_id,
      content: text.value,
      seen: Object.fromEntries(memories.map(({ id, version }) => [id, version])),
      expires: expires.selectedIndex > 0 ? expires.value : null, // the first is what a merge keeps by itself
    };
    announce("Merged.", await send("POST", "merge", null, given).catch(explain));
    refresh();
  });
}
