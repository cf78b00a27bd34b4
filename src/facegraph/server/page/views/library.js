// The gallery as a whole: its scan, its sidecars and its model.

import { call } from "../api.js";
import { blank, button, code, count, element, fill, heading } from "../dom.js";
import { ask } from "../parts/dialogs.js";
import { complain } from "../parts/notices.js";
import { gallery, look, undo } from "../state.js";

const PROBLEMS_SHOWN = 100;

const howToScan = () => [
  "To scan your photos, name their folders when you start the server: ",
  code(`facegraph serve ${gallery.status.name} FOLDER`),
];

export function nothingScanned() {
  const { folders, scan } = gallery.status;
  const text = scan.error ?? (folders.length ? `No photos were found in ${folders.join(", ")}.` : howToScan());
  return blank("photos", "No photos yet", text, folders.length > 0 && button("Scan again", startScan));
}

export function scanWords({ running, stage, done, total, error, stopped, files }) {
  if (error) return `The scan failed: ${error}`;
  if (running) return total ? `${stage}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : `${stage}…`;
  const outcome = Object.entries(files).map(([status, number]) => `${number.toLocaleString("en")} ${status}`);
  return `${stopped ? "The scan was stopped" : "The scan is done"}: ${outcome.join(", ") || "no photos"}.`;
}

const startScan = () => call("POST", "scan").then(() => look(), complain);
const stopScan = () => call("DELETE", "scan").then(() => look(), complain);

function problemList(problems, total = problems.length) {
  if (!total) return null;
  const shown = problems.slice(0, PROBLEMS_SHOWN);
  return element(
    "details",
    {},
    element("summary", {}, count(total, "problem")),
    element(
      "ul.problems",
      {},
      shown.map((text) => element("li", {}, text)),
      total > shown.length && element("li", {}, `And ${total - shown.length} more.`),
    ),
  );
}

const card = (title, ...content) => element("div.card.stack", {}, element("h2", {}, title), ...content);

function sidecarCard() {
  const outcome = element("div.stack", { role: "status" });
  const tally = (sidecars, status) => sidecars.filter((sidecar) => sidecar.status === status).length;
  const problems = (sidecars) => problemList(sidecars.flatMap(({ error }) => error ?? []));

  async function write() {
    fill(outcome, "Writing…");
    const sidecars = await call("POST", "xmp").finally(() => fill(outcome));
    fill(
      outcome,
      element(
        "p",
        {},
        `${count(tally(sidecars, "created"), "sidecar")} created, ${tally(sidecars, "updated")} updated.`,
      ),
      problems(sidecars),
    );
  }

  async function plan() {
    fill(outcome, "Checking the sidecars…");
    try {
      const sidecars = await call("POST", "xmp", { dry_run: true });
      const [created, updated] = [tally(sidecars, "created"), tally(sidecars, "updated")];
      fill(outcome, !created && !updated && element("p", {}, "There is nothing to write."), problems(sidecars));
      if (!created && !updated) return;
      const body = element(
        "p",
        {},
        `${count(created, "sidecar")} will be created and ${updated} updated. The photos themselves are not changed.`,
      );
      ask({ title: "Write the names?", body, verb: "Write", act: write });
    } catch (error) {
      fill(outcome, element("p.problem", {}, error.message));
    }
  }

  const text =
    "Writes confirmed and recognised names into an XMP file beside each photo, for digiKam, Lightroom and other photo managers.";
  return card(
    "Names for other programs",
    element("p.quiet", {}, text),
    element("div.row", {}, button("Write sidecars…", plan)),
    outcome,
  );
}

/** How to get a stronger model, or nothing if there is none to get. */
export function modelAdvice() {
  const { upgrade } = gallery.status;
  if (!upgrade.length) return null;
  return element(
    "p.quiet",
    {},
    "The model pretrained is stronger. To use it, run ",
    ...upgrade.flatMap((command, index) => [index > 0 && " and then ", code(command)]),
  );
}

export function libraryView() {
  const [numbers, scanning, scanProblems, model, last] = Array.from({ length: 5 }, () => element("div.stack"));
  const words = element("p", { role: "status" });
  const drawn = new Map();
  const draw = (place, looks, make) => {
    if (drawn.get(place) !== JSON.stringify(looks)) fill(place, make());
    drawn.set(place, JSON.stringify(looks));
  };
  const scanButton = button("", () => (gallery.status.scan.running ? stopScan() : startScan()));
  const sidecars = sidecarCard();
  const undoButton = button("Undo", undo);

  function onStatus() {
    const { counts, folders, scan, last_change: lastChange } = gallery.status;
    const figures = {
      Photos: counts.photos,
      Faces: counts.faces,
      People: counts.people,
      "Missing photos": counts.missing,
    };
    draw(numbers, figures, () =>
      element(
        "dl.figures",
        {},
        Object.entries(figures).map(([label, number]) =>
          element("div.card", {}, element("dt", {}, label), element("dd", {}, number.toLocaleString("en"))),
        ),
      ),
    );
    draw(scanning, folders, () =>
      folders.length
        ? element(
            "ul",
            {},
            folders.map((folder) => element("li", {}, code(folder))),
          )
        : element("p.quiet", {}, howToScan()),
    );
    draw(scanProblems, scan.problems, () => problemList(scan.problems, scan.problem_count));
    words.hidden = scanButton.hidden = !folders.length;
    words.textContent = scanWords(scan);
    scanButton.textContent = scan.running ? "Stop the scan" : "Scan again";
    draw(model, [gallery.status.model, gallery.status.upgrade], () => [
      element("p", {}, code(gallery.status.model)),
      modelAdvice(),
    ]);
    draw(last, lastChange, () =>
      element("p.quiet", {}, lastChange ? `The last change was ${lastChange}.` : "There is nothing to undo."),
    );
    sidecars.hidden = !counts.photos;
    undoButton.hidden = !lastChange;
  }

  const cards = element(
    "div.cards",
    {},
    card("Folders", scanning, words, scanProblems, element("div.row", {}, scanButton)),
    sidecars,
    card("Model", model),
    card("Changes", last, element("div.row", {}, undoButton)),
  );
  return { node: element("section", {}, heading("Library", gallery.status.name), numbers, cards), onStatus };
}
