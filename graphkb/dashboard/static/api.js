// Calls to the server. A failure throws an Error whose message is fit to show, with the reply's `status`.
const STORED = "graphkb_token";

// The token is kept in local storage, which belongs to one port. A cookie would be sent to every port of this machine.
// One that came in the address is stored once it has worked, so that an old link cannot displace a good token.
let offered = new URLSearchParams(location.search).get("token");
export const token = () => offered ?? localStorage.getItem(STORED) ?? "";
export const offer = (typed) => (offered = typed);

export function url(path, query) {
  const given = Object.entries(query ?? {}).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

async function call(method, path, query, body) {
  const isJson = body && !(body instanceof Blob);
  const tried = offered;
  const headers = {
    Authorization: `Bearer ${encodeURIComponent(token())}`,
    ...(isJson && { "Content-Type": "application/json" }),
  };
  const options = { method, headers, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(url(`/api/${path}`, query), options).catch(() => {
    throw new Error("The dashboard's server does not answer. Start it again with graphkb dashboard.");
  });
  if (tried !== null) {
    offered = null;
    if (response.status === 401) return call(method, path, query, body);
    localStorage.setItem(STORED, tried);
  }
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

export const isStale = (error) => error.status === 409;

export const get = async (path, query) => (await call("GET", path, query)).json();

/** The reply, with its headers, the number of the change that it made, and a note of anything that was masked. */
export async function send(method, path, query, body) {
  const response = await call(method, path, query, body);
  const { headers } = response;
  const [change, note] = [headers.get("Graphkb-Change"), headers.get("Graphkb-Note")];
  return { ...(await response.json()), headers, change, note };
}

/** Saves a file. A plain link would need the token in its address, which systems record with the download. */
export async function download(path, query) {
  const response = await call("GET", path, query);
  const [, plain, encoded] = /filename="(.*)"(?:; filename\*=UTF-8''(.*))?/.exec(
    response.headers.get("Content-Disposition"),
  );
  const link = document.createElement("a");
  link.download = encoded ? decodeURIComponent(encoded) : plain;
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
