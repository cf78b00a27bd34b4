// Browsing, enrolling, renaming and forgetting people.

import { call } from "./api.js";
import { byId, count, describeChoice, element, say, showPicture } from "./view.js";

// Fewer than the server's queue, since each card asks for a portrait.
const PAGE = 30;

const status = byId("people-status");
const photos = byId("enrol-photos");
let everyone = [];
let cards = new Map();
let limit = PAGE;

export async function loadPeople() {
  try {
    everyone = await call("GET", "people");
    cards = new Map();
    showPeople();
  } catch (error) {
    say(status, error.message, { failed: true });
  }
}

function showPeople() {
  const fold = (text) => text.normalize("NFD").replace(/\p{Mark}/gu, "").toLowerCase();
  const wanted = fold(byId("filter").value.trim());
  const found = everyone.filter(({ person }) => fold(person).includes(wanted));
  const total = count(everyone.length, "person", "people");
  byId("people-count").textContent = !everyone.length ? "Nobody is enrolled yet" : wanted ? `${found.length} of ${total}` : total;
  byId("people-list").replaceChildren(...found.slice(0, limit).map((entry) => cards.get(entry) ?? card(entry)));
  byId("more").hidden = found.length <= limit;
}

function card(entry) {
  const { person: name, faces } = entry;
  const portrait = element("img", { alt: "" });
  call("GET", "people/portrait", { query: { name } }).then((png) => showPicture(portrait, png), () => {});
  const action = (verb, act) => element("button", { ariaLabel: `${verb} ${name}`, onclick: () => act(name) }, verb);
  const made = element(
    "li",
    { className: "card" },
    portrait,
    element("b", { dir: "auto" }, name),
    element("small", {}, count(faces, "photo")),
    element("div", { className: "actions" }, action("Rename", rename), action("Forget", forget)),
  );
  cards.set(entry, made);
  return made;
}

/** Resolves to whether the user agreed. */
function ask(dialog, question) {
  dialog.querySelector("h2").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

async function change(method, query, outcome) {
  try {
    await call(method, "people", { query });
    await loadPeople();
    say(status, outcome);
    byId("people-count").focus(); // The button that had the focus is gone.
  } catch (error) {
    say(status, error.message, { failed: true });
  }
}

async function forget(name) {
  if (await ask(byId("forget-dialog"), `Forget ${name}?`)) await change("DELETE", { name }, `${name} is forgotten.`);
}

async function rename(name) {
  const field = byId("new-name");
  field.value = name;
  const answer = ask(byId("rename-dialog"), `Rename ${name}`);
  field.select();
  if (await answer) await change("PATCH", { name, new_name: field.value }, `${name} is now ${field.value}.`);
}

// One request a photo: a bad one does not stop the rest, and together they may be of any size.
byId("enrol-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const name = byId("name").value;
  const files = [...photos.files];
  event.target.reset();
  describeChoice(photos);
  const problems = [];
  let added = 0;
  for (const [index, file] of files.entries()) {
    say(status, `Enrolling photo ${index + 1} of ${files.length}…`);
    try {
      added += (await call("POST", "people", { query: { name }, files: { photos: file } })).added;
    } catch (error) {
      problems.push(error.message);
    }
  }
  await loadPeople();
  const repeated = files.length - added - problems.length;
  const summary = `${count(added, "photo")} added for ${name}.${repeated ? ` ${repeated} already enrolled.` : ""}`;
  say(status, [summary, ...problems].join("\n"), { failed: problems.length > 0 });
  if (problems.length) byId("name").value ||= name;
});

photos.addEventListener("change", () => describeChoice(photos));

byId("filter").addEventListener("input", () => {
  limit = PAGE;
  showPeople();
});

byId("more").addEventListener("click", () => {
  limit += PAGE;
  showPeople();
  byId("people-list").children[limit - PAGE].querySelector("button").focus();
});
