// Logging in: by the printed link, by a pasted token or link, or by the token that this tab holds.

import { call, token } from "./api.js";
import { byId } from "./dom.js";
import { notify } from "./parts/notices.js";

const STALE = "Each start of the server prints a new link.";

function askForToken(reason = "") {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  byId("app").hidden = true;
  byId("login").hidden = false;
  byId("login-problem").textContent = reason;
  byId("token").focus();
}

/** Resolves to why a token does not work, or to null once it is in use. */
async function adopt(offered) {
  try {
    await call("GET", "status", {}, { offered });
  } catch (error) {
    if (error.status === 401) return `That token was not accepted. ${STALE}`;
    if (error.status === 0) return error.message;
  }
  token.set(offered);
  byId("login").hidden = true;
  byId("app").hidden = false;
  dispatchEvent(new Event("admitted"));
  return null;
}

/** A token from a link replaces the one that is held only if it works. */
export async function logIn() {
  const offered = new URLSearchParams(location.hash.slice(1)).get("token");
  if (offered !== null) history.replaceState(null, "", location.pathname);
  const problem = offered ? await adopt(offered) : "";
  if (problem === null) return;
  const held = token.get() ? await adopt(token.get()) : "";
  if (held !== null) askForToken(problem || held);
  else if (offered) notify("That link is from an earlier start of the server. You are still logged in.");
}

byId("login-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const typed = byId("token").value.trim();
  event.target.reset();
  const problem = await adopt(typed.match(/(?:#token=|^API token: )(\S+)/)?.[1] ?? typed);
  if (problem) askForToken(problem);
});

addEventListener("refused", () => {
  token.clear();
  askForToken(`The token is no longer accepted. ${STALE}`);
});
