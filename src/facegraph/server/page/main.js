// Logging in, and which of the three views is shown.

import { call, token } from "./api.js";
import "./compare.js";
import "./identify.js";
import { loadPeople } from "./people.js";
import { byId, say } from "./view.js";

const links = [...document.querySelectorAll("nav a")];

function show() {
  const offered = new URLSearchParams(location.hash.slice(1)).get("token");
  if (offered) {
    history.replaceState(null, "", location.pathname);
    logIn(offered);
  }
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  const view = token.get() ? current.hash.slice(1) : "login";
  document.querySelector("nav").hidden = view === "login";
  for (const link of links) link.ariaCurrent = link === current ? "page" : null;
  for (const section of document.querySelectorAll("[data-view]")) section.hidden = section.dataset.view !== view;
  if (view === "people") loadPeople();
}

function logIn(offered) {
  token.set(offered);
  say(byId("login-status"), "");
  call("GET", "people").catch(() => {}); // A wrong token fires "refused"; other trouble shows where it matters.
}

byId("login-form").addEventListener("submit", (event) => {
  event.preventDefault();
  logIn(byId("token").value.trim());
  event.target.reset();
  show();
});

addEventListener("refused", () => {
  token.clear();
  say(byId("login-status"), "That token was not accepted. Each start of the server prints a new link.", { failed: true });
  show();
  byId("token").focus();
});

// A photo dropped beside its zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.target.type !== "file") event.preventDefault();
  });
}

addEventListener("hashchange", show);
show();
