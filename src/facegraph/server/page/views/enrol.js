// Enrolling a person from photos. Each photo is a request of its own, so a bad one stops no other.

import { upload } from "../api.js";
import { button, count, element, fill, heading, iconButton } from "../dom.js";
import { doubtAbout } from "../parts/doubts.js";
import { dropZone, readFile } from "../parts/files.js";
import { nameField } from "../parts/names.js";
import { complain, notify } from "../parts/notices.js";
import { cutOut, previewOf } from "../parts/pictures.js";
import { facePicker, fromTheLeft } from "../parts/scene.js";
import { link } from "../router.js";
import { gallery, look, personCalled } from "../state.js";

const PREVIEW_PIXELS = 1000;

const [tray, reports, problem] = [
  element("ul.tray", { ariaLabel: "Photos to enrol" }),
  element("div.stack"),
  element("p.problem", { role: "alert" }),
];
const field = nameField({ label: "Name", placeholder: "", choose: (name) => (picked = name) });
const unsent = new Set();
let staged = [];
let picked = null;
let [looking, sending] = [Promise.resolve(), Promise.resolve()];

/** Adds photos to those that wait for the Enrol button. */
export function stage(files) {
  problem.textContent = "";
  for (const original of files) {
    const photo = { original, cropped: false, node: element("li.card") };
    unstage(
      staged.filter((other) => ["name", "size", "lastModified"].every((key) => other.original[key] === original[key])),
    );
    staged.push(photo);
    tray.append(photo.node);
    examine(photo);
  }
}

function unstage(photos) {
  staged = staged.filter((photo) => !photos.includes(photo));
  for (const { node } of photos) node.remove();
}

function draw(photo, picture, ...words) {
  const { name } = photo.original;
  const remove = iconButton("close", `Remove ${name}`, () => unstage([photo]));
  fill(
    photo.node,
    picture ?? element("span.picture.absent"),
    element("div", {}, element("b", {}, name), ...words),
    remove,
  );
}

function examine(photo) {
  Object.assign(photo, { error: null, face: null });
  draw(photo, element("span.picture"), element("p.quiet", {}, "Looking for faces…"));
  photo.examined = looking = looking.then(async () => {
    try {
      const found = await upload(
        "faces",
        { photo: await readFile(photo.original) },
        { preview: PREVIEW_PIXELS, cropped: photo.cropped },
      );
      const [preview, faces] = [await previewOf(found.preview), fromTheLeft(found.faces)];
      if (faces.length > 1) return offerFaces(photo, preview, faces);
      if (faces.length) return draw(photo, cutOut(preview, (photo.face = faces[0]).box));
      photo.error = `${photo.original.name}: no face was found`;
      const asOneFace = button(
        "It is one face, cropped tightly",
        () => examine(Object.assign(photo, { cropped: true })),
        { kind: "bare" },
      );
      draw(photo, null, element("p.problem", {}, "No face was found."), asOneFace);
    } catch (error) {
      fail(photo, error);
    }
  });
}

function fail(photo, { message }) {
  const prefix = `${photo.original.name}: `;
  photo.error = message.startsWith(prefix) ? message : prefix + message;
  photo.node.classList.remove("several");
  draw(
    photo,
    null,
    element("p.problem", {}, photo.error.slice(prefix.length)),
    button("Try again", () => examine(photo), { kind: "bare" }),
  );
}

function offerFaces(photo, preview, faces) {
  const words = element("p.question", {}, `${count(faces.length, "face")}: click the one to enrol.`);
  const choose = (face) => {
    photo.face = face;
    problem.textContent = "";
    Object.assign(words, { className: "quiet", textContent: `Face ${faces.indexOf(face) + 1} will be enrolled.` });
  };
  photo.node.classList.add("several");
  draw(photo, facePicker(preview, faces, choose), words);
}

/** So that a reload can say which photos it cut off. */
const noteUnsent = () =>
  sessionStorage.setItem("unsent", JSON.stringify([...unsent].map(({ original }) => original.name)));

/** Once the person is `existing`, the server refuses to make them anew: a forget in the meantime holds. */
async function enrol(name, existing, photos, report) {
  const tally = { added: 0, repeated: 0, problems: [], doubts: [] };
  for (const [index, photo] of photos.entries()) {
    report.progress(`Enrolling photo ${index + 1} of ${photos.length} for ${name}…`, tally.problems);
    await photo.examined;
    try {
      if (photo.face) {
        const query = { name, existing, face: photo.face.number, cropped: photo.cropped, doubts: true };
        const answer = await upload("people", { photos: await readFile(photo.original) }, query);
        [name, existing] = [answer.person, true];
        tally[answer.added ? "added" : "repeated"]++;
        tally.doubts.push(...answer.doubts.map((doubt) => doubtAbout(photo.original.name, name, doubt)));
      } else {
        tally.problems.push(
          photo.error ?? `${photo.original.name}: it has several faces; choose one above, then press Enrol again`,
        );
        if (!photo.error) putBack(photo);
      }
    } catch (error) {
      const isGone = error.status === 404;
      const cause = isGone ? "not enrolled, since the person was forgotten or renamed meanwhile" : error.message;
      tally.problems.push(cause.startsWith(photo.original.name) ? cause : `${photo.original.name}: ${cause}`);
      if (!isGone) putBack(photo);
    }
    unsent.delete(photo);
    noteUnsent();
  }
  await look().catch(() => {});
  report.finish(name, tally);
}

function putBack(photo) {
  staged.push(photo);
  tray.append(photo.node);
}

function newReport(name, photos) {
  const [words, problems] = [
    element("p", { role: "status" }, `${count(photos.length, "photo")} waiting for ${name}…`),
    element("ul.problems"),
  ];
  const node = element("div.card.report", {}, element("div", {}, words, problems));
  reports.prepend(node);
  const progress = (text, causes) => {
    words.textContent = text;
    fill(
      problems,
      causes.map((cause) => element("li", {}, cause)),
    );
  };
  function finish(person, { added, repeated, problems: causes, doubts }) {
    const summary = `${count(added, "photo")} added for ${person}.${repeated ? ` ${repeated} already enrolled.` : ""}`;
    progress(summary, causes);
    problems.after(...doubts);
    if (personCalled(person)) {
      node.person = person;
      words.append(" ", link("a", "person", { name: person }, "See their faces"));
    }
    node.append(iconButton("close", "Dismiss this report", () => node.remove()));
    if (causes.length && staged.length) field.input.value ||= person;
    if (node.isConnected) return;
    const troubles = causes.length + doubts.length;
    if (troubles)
      complain([`${summary} `, link("a", "enrol", {}, `See what is wrong with ${count(troubles, "photo")}`)]);
    else notify(summary);
  }
  return { progress, finish };
}

function submit(event) {
  event.preventDefault();
  // Unless the user picked "new person" from the list, "tony blair" means Tony_Blair.
  const loosely = (name) =>
    name
      .normalize()
      .toLowerCase()
      .replace(/[\s_]+/g, " ");
  const typed = field.input.value.trim();
  const known =
    personCalled(typed) ??
    (typed !== picked && gallery.people.find(({ person }) => loosely(person) === loosely(typed)));
  const name = known ? known.person : typed;
  const undecided = staged.filter(({ node, face }) => node.matches(".several") && !face);
  if (!name) problem.textContent = "Type the person's name.";
  else if (!staged.length) problem.textContent = "Add a photo of them first.";
  else if (undecided.length)
    problem.textContent = `Click the face to enrol in ${undecided.map(({ original }) => original.name).join(", ")}.`;
  else {
    const photos = staged;
    unstage(photos);
    for (const photo of photos) unsent.add(photo);
    noteUnsent();
    problem.textContent = field.input.value = "";
    const report = newReport(name, photos);
    sending = sending.then(() => enrol(name, Boolean(known), photos, report));
  }
}

addEventListener(
  "beforeunload",
  (event) => (unsent.size || staged.some(({ error }) => !error)) && event.preventDefault(),
);

const cutOff = JSON.parse(sessionStorage.getItem("unsent") ?? "[]");
if (cutOff.length) {
  complain(
    `The page was reloaded during an enrolment. Add ${count(cutOff.length, "photo")} again: ${cutOff.slice(0, 10).join(", ")}${cutOff.length > 10 ? " and the rest" : ""}.`,
  );
  noteUnsent();
}

const node = element(
  "section.stack",
  {},
  heading("Enrol a person", "Enrol only people who have agreed to it. A few photos from different angles work best."),
  element(
    "form.card.stack",
    { onsubmit: submit },
    element("div.field", {}, element("span", { ariaHidden: "true" }, "Name"), field.node),
    dropZone("Their photos", "Drop photos or a folder here, or choose files", stage),
    tray,
    element("div.row.submitting", {}, element("button.primary", {}, "Enrol"), problem),
  ),
  reports,
);

export function enrolView({ name }) {
  if (name) field.input.value = name;
  const refresh = () => {
    for (const report of [...reports.children]) if (report.person && !personCalled(report.person)) report.remove();
  };
  return { node, refresh, takeFiles: stage };
}
