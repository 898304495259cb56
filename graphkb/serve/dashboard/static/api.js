// Calls to the server. A failure throws an Error whose message is fit to show.
export function url(path, query) {
  const given = Object.entries(query ?? {}).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

async function call(method, path, query, body) {
  const isJson = body && !(body instanceof Blob);
  const options = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(url(`/api/${path}`, query), { method, ...options }).catch(() => {
    throw new Error("The dashboard's server does not answer. Start it again with graphkb dashboard.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path, query) => (await call("GET", path, query)).json();

/** The reply, with its headers and the number of the change that it made. */
export async function send(method, path, query, body) {
  const response = await call(method, path, query, body);
  return { ...(await response.json()), headers: response.headers, change: response.headers.get("Graphkb-Change") };
}
