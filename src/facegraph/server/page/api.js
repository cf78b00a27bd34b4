// Calls to the server, and the token that they carry. It lasts as long as the browser's tab.

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  clear: () => sessionStorage.removeItem("token"),
};

const failure = (message, status) => Object.assign(new Error(message), { status });

/**
 * Resolves to the answer's JSON or picture; a list carries its `total`.
 * Rejects with the server's own words and its `status`, which is 0 if there was no answer.
 */
export async function call(method, path, query = {}, { files, offered } = {}) {
  const options = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  const body = files && new FormData();
  for (const [field, file] of Object.entries(files ?? {})) body.append(field, file);
  const used = offered ?? token.get();
  // A header holds bytes, and the server compares the token's UTF-8.
  const headers = { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(used))}` };
  let response, answer;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(options)}`, { method, headers, body });
    answer = await (response.headers.get("Content-Type") === "application/json" ? response.json() : response.blob());
  } catch {
    throw failure("The server does not answer. Is it still running?", 0);
  }
  if (response.status === 401) {
    if (!offered && used === token.get()) dispatchEvent(new Event("refused"));
    throw failure("The server no longer accepted the token.", 401);
  }
  if (!response.ok) throw failure(answer.error ?? `The server failed (status ${response.status}).`, response.status);
  if (Array.isArray(answer)) answer.total = Number(response.headers.get("X-Total-Count") ?? answer.length);
  return answer;
}

export const upload = (path, files, query) => call("POST", path, query, { files });
