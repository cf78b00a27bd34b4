// Calls to the server, and the token that they carry. It lasts as long as the browser's tab.

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  clear: () => sessionStorage.removeItem("token"),
};

/** Resolves to the answer's JSON or picture; rejects with the server's own words. */
export async function call(method, path, { query = {}, files = {} } = {}) {
  const body = new FormData();
  for (const [field, file] of Object.entries(files)) body.append(field, file);
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    method,
    headers: { Authorization: `Bearer ${token.get()}` },
    body: method === "POST" ? body : undefined,
  }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (response.status === 401) dispatchEvent(new Event("refused"));
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (!response.ok) throw new Error(isJson ? (await response.json()).error : "The server failed.");
  return isJson ? response.json() : response.blob();
}
