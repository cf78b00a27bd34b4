// Two photos: the decision in words, its evidence, and the morph.

import { call } from "./api.js";
import { morphPainter } from "./morph.js";
import { byId, describeChoice, element, odds, say, sentence, showPicture } from "./view.js";

const HEADLINES = { same: "The same person", different: "Different people", inconclusive: "Cannot tell" };

const inputs = [byId("photo-a"), byId("photo-b")];
const status = byId("compare-status");
const slider = byId("morph-position");
let latest = 0;

async function compare() {
  const request = ++latest;
  const [a, b] = inputs.map((input) => input.files[0]);
  byId("verdict").hidden = byId("explanation").hidden = true;
  say(status, a && b ? "Comparing…" : "");
  if (!a || !b) return;
  try {
    const result = await call("POST", "explain", { files: { a, b } });
    const paint = await morphPainter(byId("morph"), result.morph);
    if (request !== latest) return;
    say(status, "");
    showVerdict(result);
    byId("evidence").src = `data:image/png;base64,${result.evidence}`;
    slider.oninput = () => paint(slider.value / 100);
    slider.oninput();
    byId("explanation").hidden = false;
  } catch (error) {
    if (request === latest) say(status, error.message, { failed: true });
  }
}

function showVerdict(result) {
  const sentences = [`Of pairs of strangers, ${odds(result.fmr)} look at least this alike.`];
  if (result.reason) sentences.push(sentence(result.reason));
  for (const [which, faces] of [["first", result.faces_a], ["second", result.faces_b]]) {
    if (faces > 1) sentences.push(`The ${which} photo has ${faces} faces; the one compared is shown below.`);
  }
  const verdict = byId("verdict");
  verdict.className = `verdict ${result.decision}`;
  verdict.hidden = false;
  verdict.replaceChildren(
    element("h2", {}, HEADLINES[result.decision]),
    ...sentences.map((text) => element("p", {}, text)),
  );
}

for (const input of inputs) {
  input.addEventListener("change", async () => {
    describeChoice(input);
    compare();
    const preview = input.nextElementSibling;
    preview.hidden = !(input.files[0] && (await showPicture(preview, input.files[0])));
  });
}
