// Calls to the server. A failure throws an Error whose message is fit to show.
/** @import { Query, Written } from "./types.js" */
const STORED = "graphkb_token";
const FILE_NAMES = /filename="(.*)"(?:; filename\*=UTF-8''(.*))?/;

// The token is kept in local storage, which belongs to one port. A cookie would be sent to every port of this machine.
// One that came in the address is stored once it has worked, so that an old link cannot displace a good token.
let offered = new URLSearchParams(location.search).get("token");
export const token = () => offered ?? localStorage.getItem(STORED) ?? "";

/** @param {string} typed */
export function offer(typed) {
  offered = typed;
}

/** @type {(path: string, query?: Query | null) => string} */
export function url(path, query) {
  const given = Object.entries(query ?? {}).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : path;
}

class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @type {(method: string, path: string, query?: Query | null, body?: object) => Promise<Response>} */
async function call(method, path, query, body) {
  const tried = offered;
  const headers = new Headers({ Authorization: `Bearer ${encodeURIComponent(token())}` });
  if (body && !(body instanceof Blob)) headers.set("Content-Type", "application/json");
  const options = { method, headers, body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(url(`/api/${path}`, query), options).catch(() => {
    throw new Error("The dashboard's server does not answer. Start it again with graphkb dashboard.");
  });
  if (tried !== null) {
    offered = null;
    if (response.status === 401) return call(method, path, query, body);
    localStorage.setItem(STORED, tried);
  }
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response;
}

/** @param {unknown} error */
export const isStale = (error) => error instanceof Refusal && error.status === 409;

/** @param {unknown} error */
export const lacksToken = (error) => error instanceof Refusal && error.status === 401;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(path: string, query?: Query) => Promise<any>} */
export const get = async (path, query) => (await call("GET", path, query)).json();

/**
 * Write, and return the reply with the number of its change and a note of anything that was masked.
 * @type {(method: string, path: string, query?: Query | null, body?: object) => Promise<Written & Record<string, any>>}
 */
export async function send(method, path, query, body) {
  const response = await call(method, path, query, body);
  const { headers } = response;
  const [change, note] = [headers.get("Graphkb-Change"), headers.get("Graphkb-Note")];
  return { ...(await response.json()), change, note };
}

/**
 * Save a file. A plain link would need the token in its address, which systems record with the download.
 * @type {(path: string, query: Query) => Promise<void>}
 */
export async function download(path, query) {
  const response = await call("GET", path, query);
  const [, plain = "", encoded] = FILE_NAMES.exec(response.headers.get("Content-Disposition") ?? "") ?? [];
  const link = document.createElement("a");
  link.download = encoded ? decodeURIComponent(encoded) : plain;
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
