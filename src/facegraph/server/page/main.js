// The frame around the views: which one is shown, the counts beside their names, and the scan's progress.

import { token } from "./api.js";
import { byId, fill, pressShortcut } from "./dom.js";
import { logIn } from "./login.js";
import { catchDrops } from "./parts/files.js";
import { notify } from "./parts/notices.js";
import { go, link, place } from "./router.js";
import { gallery, look, startAfresh, undo } from "./state.js";
import { compareView } from "./views/compare.js";
import { enrolView } from "./views/enrol.js";
import { groupsView, groupView, hiddenView, looseView } from "./views/groups.js";
import { identifyView } from "./views/identify.js";
import { libraryView, scanWords } from "./views/library.js";
import { peopleView } from "./views/people.js";
import { personView } from "./views/person.js";
import { photosView } from "./views/photos.js";
import { reviewView } from "./views/review.js";

const POLL_MILLISECONDS = 1000;

// Each view's maker, and the tab that it lies under. A view is { node, refresh?, onStatus?, takeFiles? }.
const VIEWS = new Map([
  ["people", [peopleView, "people"]],
  ["person", [personView, "people"]],
  ["enrol", [enrolView, "people"]],
  ["unnamed", [groupsView, "unnamed"]],
  ["group", [groupView, "unnamed"]],
  ["ungrouped", [looseView, "unnamed"]],
  ["hidden", [hiddenView, "unnamed"]],
  ["review", [reviewView, "review"]],
  ["photos", [photosView, "photos"]],
  ["compare", [compareView, "compare"]],
  ["identify", [identifyView, "identify"]],
  ["library", [libraryView, "library"]],
]);

let current = null;
let wasScanning = false;

function firstView({ counts, folders }) {
  if (!counts.photos && !folders.length) return "compare";
  return counts.people ? "people" : "unnamed";
}

function show() {
  if (!gallery.status) return;
  const { view, options } = place();
  if (!VIEWS.has(view)) return go(firstView(gallery.status), {}, { replace: true });
  const [make, tab] = VIEWS.get(view);
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  for (const anchor of document.querySelectorAll("header a"))
    anchor.ariaCurrent = anchor.hash === `#${tab}` ? "page" : null;
  const isFirst = !current;
  current = make(options);
  fill(byId("view"), current.node);
  scrollTo(0, 0);
  current.onStatus?.();
  current.refresh?.();
  if (!isFirst) current.node.querySelector("h1")?.focus({ preventScroll: true });
}

function showStatus() {
  const { counts, scan, model, name } = gallery.status;
  for (const badge of document.querySelectorAll("[data-count]")) {
    const number = counts[badge.dataset.count];
    badge.textContent = number ? number.toLocaleString("en", { notation: "compact" }) : "";
  }
  byId("gallery-name").textContent = name;
  byId("model-name").textContent = `Model: ${model.split(/[\\/]/).at(-1)}`;
  byId("scanning").hidden = !scan.running && !scan.error;
  byId("scanning-words").textContent = scanWords(scan);
  if (wasScanning && !scan.running && !scan.error)
    notify(scanWords(scan), scan.problem_count > 0 && link("a", "library", {}, "Why?"));
  wasScanning = scan.running;
  const bar = byId("scanning-bar");
  bar.hidden = !scan.running;
  if (scan.total) Object.assign(bar, { max: scan.total, value: scan.done });
  else bar.removeAttribute("value");
}

async function poll(options) {
  try {
    await look(options);
    byId("trouble").hidden = true;
  } catch (error) {
    Object.assign(byId("trouble"), { hidden: error.status === 401, textContent: error.message });
  }
}

gallery.addEventListener("status", () => {
  showStatus();
  if (current) current.onStatus?.();
  else show();
});
gallery.addEventListener("changed", () => current?.refresh?.());

addEventListener("admitted", () => {
  current = null;
  startAfresh();
  poll();
});
addEventListener("moved", show);
addEventListener("popstate", () => (location.hash.startsWith("#token=") ? logIn() : show()));
addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z" && !event.repeat;
  if (isUndo && !event.target.value && token.get()) {
    event.preventDefault();
    undo();
  } else if (!event.defaultPrevented) pressShortcut(event);
});
byId("skip").addEventListener("click", () => byId("view").querySelector("h1")?.focus());
catchDrops(() => (byId("app").hidden ? null : current?.takeFiles));

await logIn();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  if (!byId("app").hidden && !document.hidden) await poll({ urgent: false });
}
