// The shapes that the page's modules share. The replies are those of routes.py.

export type Kind = "document" | "memory" | "source" | "entity";

/** What goes into an element. Whatever is empty is left out. */
export type Child = Node | string | false | 0 | null | undefined | Child[];

export type Attributes = Partial<GlobalEventHandlers> & Record<string, unknown>;

type ElementNamed<Tag> = Tag extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag] : HTMLElement;

/** The element for a name such as `a.row`. */
export type ElementOf<Name extends string> = ElementNamed<Name extends `${infer Tag}.${string}` ? Tag : Name>;

export type Query = Record<string, string | number | null | undefined>;

/** The query of the page's address. */
export type Place = Record<string, string | null | undefined>;

/** Draws a tab into an element, and returns the function that brings it up to date. */
export type View = (root: HTMLElement) => (fresh: boolean) => Promise<unknown>;

/** What the headers say of a write: the number of its change, and what was masked. */
export interface Written {
  change?: string | null;
  note?: string | null;
}

export interface Summary {
  project: string;
  projects: string[];
  counts: Record<string, number>;
}

export interface Named {
  id: string;
  title: string;
}

export interface Quote {
  id: string;
  text: string;
}

export interface Listing<Item> {
  items: Item[];
  total: number;
  approximate?: boolean;
}

export interface Listed extends Named {
  kind: Kind;
  type: string;
  tags: string[];
  time: string;
  preview: string;
}

export interface Stored extends Omit<Listed, "preview"> {
  status: string;
  source: string;
  path: string;
  project: string;
  scope: string;
  address: string;
  author: string;
  version: number;
  state: "live" | "expired" | "forgotten" | "replaced" | "missing";
  replaced_by: string | null;
  may_change: boolean;
  expires_at: string | null;
  about: Named[];
  file: "" | "changed" | "gone" | "unreadable";
  content: string | null;
  html: string;
  unshown: number;
}

export interface Neighbours {
  memories: Quote[];
  links: (Named & { type: string; direction: "in" | "out" })[];
  next_offset: number | null;
}

export interface Version {
  version: number;
  text: string;
  author: string;
  time: string;
  state: string;
  reason: string;
  partial: boolean;
  status: string;
  tags: string[];
}

export interface Edge {
  id: string;
  type: string;
  in_text: boolean;
  source: Named & { live: boolean };
  target: Named & { live: boolean };
}

export interface Change {
  number: number;
  time: string;
  author: string;
  action: string;
  reason: string;
  projects: string[];
  tallies: { kind: string; how: "added" | "edited" | "deleted" | "replaced" | "restored"; count: number }[];
  rows: (Named & { kind: string })[];
  can_undo: boolean;
}

export interface Changes {
  changes: Change[];
  until: number;
}

export interface InFile {
  path?: string;
  line?: number;
}

export interface InText extends InFile {
  source: string;
  source_title: string;
  target: string;
}

/** One finding of each of lint's kinds. */
export interface Finding {
  secrets: { id: string; kinds: string[]; where: string };
  broken_links: InText & { problem: string; did_you_mean: string[] };
  conflicts: { older: Quote; newer: Quote };
  duplicates: { ids: string[]; text: string; omitted: number };
  changed_files: Named & { path: string; problem: string };
  unlinked_mentions: InText & { target_title: string };
  orphans: Named;
  stale_sources: Named;
}

/** The version of each node, by its id. */
export type Versions = Record<string, number>;

export type FindingLists = { [K in keyof Finding]: (Finding[K] & { remedy?: string })[] };

export type Findings = FindingLists & {
  totals: Record<keyof Finding, number>;
  versions: Versions;
  note: string;
};

export type Describers = {
  [K in keyof Finding]: [heading: string, meaning: string, describe: (found: Finding[K], seen: Versions) => Child[]];
};
