// One photo: a named box on each face, and its candidates.

import { call } from "./api.js";
import { byId, count, describeChoice, element, odds, say, sentence, showPicture } from "./view.js";

const input = byId("probe");
const status = byId("identify-status");
let latest = 0;

input.addEventListener("change", async () => {
  const request = ++latest;
  const photo = input.files[0];
  describeChoice(input);
  byId("identified").hidden = true;
  say(status, photo ? "Looking…" : "");
  if (!photo) return;
  input.value = ""; // The same photo can be dropped again, once more people are enrolled.
  try {
    const picture = element("img", { alt: "The photo, with a numbered box on each face" });
    const [{ faces }, shown] = await Promise.all([
      call("POST", "identify", { files: { photo } }),
      showPicture(picture, photo),
    ]);
    if (request !== latest) return;
    const known = faces.filter((face) => face.person !== null).length;
    const note = shown ? "" : " This browser cannot show the photo itself.";
    say(status, `${count(faces.length, "face")} found, ${known} recognised.${note}`);
    byId("scene").replaceChildren(...(shown ? [picture, ...faces.map((face, index) => box(face, index, picture))] : []));
    byId("matches").replaceChildren(...faces.map(card));
    byId("identified").hidden = false;
  } catch (error) {
    if (request === latest) say(status, error.message, { failed: true });
  }
});

const label = (face, index) => [`${index + 1}. `, element("bdi", {}, face.person ?? "Unknown")];

function box(face, index, { naturalWidth, naturalHeight }) {
  const [x, y, width, height] = face.box;
  const made = element("div", { className: "box" }, element("span", {}, ...label(face, index)));
  made.classList.toggle("known", face.person !== null);
  Object.assign(made.style, {
    left: `${(100 * x) / naturalWidth}%`,
    top: `${(100 * y) / naturalHeight}%`,
    width: `${(100 * width) / naturalWidth}%`,
    height: `${(100 * height) / naturalHeight}%`,
  });
  if (y < 0.1 * naturalHeight) made.style.setProperty("--lift", "0"); // No room for the name above it.
  return made;
}

function card(face, index) {
  const row = (tag, ...cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const made = element("li", { className: "card" }, element("h2", {}, ...label(face, index)));
  if (face.person === null) {
    made.append(element("p", { className: "quiet" }, sentence(face.reason ?? "nobody who is enrolled is alike enough")));
  }
  if (face.candidates.length) {
    const rows = face.candidates.map(({ person, score, fmr }) => row("td", person, score.toFixed(1), odds(fmr)));
    made.append(element("table", {}, row("th", "Candidate", "Score", "Strangers who score as high"), ...rows));
  }
  return made;
}
