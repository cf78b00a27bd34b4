// Two photos: the decision in words, its evidence, and the morph.

import { upload } from "../api.js";
import { button, count, element, fill, heading } from "../dom.js";
import { dropZone, readFile } from "../parts/files.js";
import { morphPainter } from "../parts/morph.js";
import { complain } from "../parts/notices.js";
import { inlineImage, previewOf } from "../parts/pictures.js";
import { facePicker, fromTheLeft } from "../parts/scene.js";
import { modelAdvice } from "./library.js";

const PREVIEW_PIXELS = 1200;

const outcome = element("div.stack");
const status = element("div.status", { role: "status" });
const slots = ["First photo", "Second photo"].map((title, side) => {
  const [content, zone] = [
    element("div.stack"),
    dropZone(`${title} (${"AB"[side]})`, "Drop it here, or choose a file", (files) => take(files, side)),
  ];
  return { title, content, zone, node: element("div.slot", { takeFiles: zone.takeFiles }, content, zone), latest: 0 };
});
let latest = 0;

function take(files, side = slots[0].latest ? 1 : 0) {
  if (files.length > 2) return complain(`That was ${count(files.length, "file")}. Compare takes one or two at a time.`);
  files.forEach((file, index) => load(slots[files.length === 2 ? index : side], file));
}

async function load(slot, original, cropped = false) {
  const request = ++slot.latest;
  Object.assign(slot, { file: null, face: null, cropped });
  slot.zone.classList.add("slim");
  slot.zone.querySelector("small").textContent = original.name;
  fill(slot.content, element("p.waiting", {}, "Looking for faces…"));
  compare();
  try {
    const file = await readFile(original);
    const found = await upload("faces", { photo: file }, { preview: PREVIEW_PIXELS, cropped });
    const [preview, faces] = [await previewOf(found.preview), fromTheLeft(found.faces)];
    if (request !== slot.latest) return;
    Object.assign(slot, { file, count: faces.length, face: faces.length === 1 ? faces[0] : null });
    const choose = (face) => {
      slot.face = face;
      compare();
    };
    const none = !faces.length && [
      element("p.problem", { role: "alert" }, `No face was found in ${file.name}.`),
      button("It is one face, cropped tightly", () => load(slot, file, true)),
    ];
    fill(slot.content, facePicker(preview, faces, choose), none || null);
  } catch (error) {
    if (request !== slot.latest) return;
    fill(
      slot.content,
      element("p.problem", { role: "alert" }, error.message),
      button("Try again", () => load(slot, original, cropped)),
    );
  }
  compare();
}

async function compare() {
  const request = ++latest;
  const [a, b] = slots;
  fill(outcome);
  const undecided = slots.filter((slot) => slot.file && slot.count > 1 && !slot.face);
  const questions = undecided.map(
    (slot) => `The ${slot.title.toLowerCase()} has ${slot.count} faces: click the one to compare.`,
  );
  fill(status, undecided.length > 0 && element("p.hint", {}, questions.join(" ")));
  if (!a.face || !b.face) return;
  status.textContent = "Comparing…";
  try {
    const query = {
      face_a: a.face.number,
      face_b: b.face.number,
      cropped_a: a.cropped,
      cropped_b: b.cropped,
      sections: true,
    };
    const result = await upload("explain", { a: a.file, b: b.file }, query);
    const morph = result.morph && (await morphCard(result.morph));
    if (request !== latest) return;
    const verdict = element(
      `div.verdict.${result.decision}`,
      {},
      element("h2", {}, result.headline),
      element("p", {}, result.summary),
    );
    if (result.decision === "inconclusive") verdict.append(modelAdvice() ?? "");
    fill(status, verdict);
    fill(outcome, element("div.evidence", {}, result.sections.map(section), morph));
    verdict.scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (request === latest) fill(status, element("span.problem", {}, error.message, " "), button("Try again", compare));
  }
}

function section({ title, caption, picture, aspect }) {
  const image = inlineImage(picture, title);
  return element(
    aspect > 1.3 ? "figure.card.wide" : "figure.card",
    {},
    element("h3", {}, title),
    image,
    element("figcaption", {}, caption),
  );
}

async function morphCard(morph) {
  const canvas = element("canvas", { role: "img", ariaLabel: "The first face, morphing into the second" });
  const slider = element("input", {
    type: "range",
    min: 0,
    max: 100,
    step: 2,
    value: 50,
    ariaLabel: "Morph from the first face to the second",
  });
  const { paint, isMirrored } = await morphPainter(canvas, morph);
  slider.oninput = () => paint(slider.value / 100);
  slider.oninput();
  const caption = [
    "Each point moves to its match in the other face. Any two faces can be morphed, so this shows the alignment, not the answer.",
    isMirrored && " The heads look opposite ways, so B is mirrored.",
  ];
  const ends = element("p.row.between", { ariaHidden: "true" }, element("span", {}, "A"), element("span", {}, "B"));
  return element(
    "figure.card.wide.morph",
    {},
    element("h3", {}, "One face onto the other"),
    canvas,
    element("div", {}, slider, ends, element("figcaption", {}, caption)),
  );
}

const node = element(
  "section",
  {},
  heading("Is it the same person?", "Choose two photos. The heads may be turned. Neither photo is kept."),
  element(
    "div.pair.slots",
    {},
    slots.map((slot) => slot.node),
  ),
  status,
  outcome,
);

export const compareView = () => ({ node, takeFiles: (files) => take(files) });
