// Photos from outside the library: a box on each face, who it is, and a way to name it.

import { upload } from "../api.js";
import { button, count, element, fill, heading, iconButton, sentence } from "../dom.js";
import { doubtAbout } from "../parts/doubts.js";
import { dropZone, readFile } from "../parts/files.js";
import { nameField } from "../parts/names.js";
import { complain, notify, warn } from "../parts/notices.js";
import { cutOut, facePicture, previewOf } from "../parts/pictures.js";
import { fromTheLeft, pair, scene } from "../parts/scene.js";
import { link } from "../router.js";
import { gallery, look, personCalled } from "../state.js";

const PREVIEW_PIXELS = 1600;
const CANDIDATES = 3;
// Each photo stays in memory, to be looked up again when the people change.
const MOST_PHOTOS = 20;

const results = element("div.stack");
const advice = element("p.hint");
let photos = [];
let turn = Promise.resolve();

/** Changes whenever an answer could. */
const evidenceNow = () =>
  JSON.stringify([gallery.status.model, gallery.people.map(({ person, faces }) => [person, faces])]);

function take(files) {
  if (files.length > MOST_PHOTOS)
    complain(
      `Only the first ${MOST_PHOTOS} of ${count(files.length, "photo")} are shown. For a whole folder, scan it.`,
    );
  const added = files.slice(0, MOST_PHOTOS).map((original) => {
    const photo = { original, status: element("p.quiet", { role: "status" }), body: element("div.identified") };
    const remove = iconButton("close", `Remove ${original.name}`, () =>
      keep(photos.filter((other) => other !== photo)),
    );
    photo.node = element(
      "article.stack",
      {},
      element("div.row.between", {}, element("div", {}, element("h2", {}, original.name), photo.status), remove),
      photo.body,
    );
    return photo;
  });
  const names = new Set(files.map(({ name }) => name));
  keep([...added, ...photos.filter(({ original }) => !names.has(original.name))].slice(0, MOST_PHOTOS));
  added.forEach(identify);
}

function keep(kept) {
  photos = kept;
  fill(
    results,
    photos.map(({ node }) => node),
  );
}

function identify(photo) {
  const evidence = (photo.evidence = evidenceNow());
  const isCurrent = () => photo.evidence === evidence && photos.includes(photo);
  fill(photo.status, "Looking…");
  photo.body.style.minHeight = `${photo.body.offsetHeight}px`; // The page keeps its place while old names go.
  fill(photo.body);
  turn = turn.then(async () => {
    try {
      if (!isCurrent()) return;
      photo.file ??= await readFile(photo.original);
      const [route, query] = gallery.people.length ? ["identify", { top: CANDIDATES }] : ["faces", {}];
      const found = await upload(route, { photo: photo.file }, { ...query, preview: PREVIEW_PIXELS });
      const preview = await previewOf(found.preview);
      if (isCurrent()) show(photo, preview, fromTheLeft(found.faces));
    } catch (error) {
      if (isCurrent())
        fill(
          photo.status,
          element("span.problem", {}, error.message, " "),
          button("Try again", () => identify(photo), { kind: "plain.small" }),
        );
    }
    photo.body.style.minHeight = "";
  });
}

const shownName = ({ person, suggestion }) => person ?? (suggestion ? `${suggestion}?` : null);

function show(photo, preview, faces) {
  const cards = faces.map((face, index) => card(photo, preview, face, index));
  const marks = faces.map((face) => ({
    box: face.box,
    name: shownName(face),
    tone: face.person ? "recognised" : face.suggestion ? "suggested" : "unnamed",
  }));
  const { node, boxes } = scene(preview, marks, (index) => cards[index].querySelector("input").focus());
  boxes.forEach((box, index) => pair(box, cards[index]));
  const known = faces.filter(({ person }) => person).length;
  fill(
    photo.status,
    faces.length ? `${count(faces.length, "face")} found, ${known} recognised.` : "No face was found.",
  );
  photo.body.classList.toggle("panorama", preview.width > 2 * preview.height);
  fill(photo.body, node, element("ol.matches", { ariaLabel: "Faces, from the left" }, cards));
}

const personLink = (name, text = name) => link("a", "person", { name }, element("bdi", {}, text));

const candidateLine = ({ person, odds }, isNamedAbove) =>
  element(
    "li",
    {},
    facePicture(personCalled(person)?.cover),
    element(
      "span",
      {},
      !isNamedAbove && personLink(person),
      element("small", {}, `Strangers who are as alike: ${odds}`),
    ),
  );

function card(photo, preview, face, index) {
  const { person, suggestion, reason, candidates = [] } = face;
  async function enrol(name) {
    try {
      const answer = await upload(
        "people",
        { photos: photo.file },
        { name, face: face.number, existing: Boolean(personCalled(name)), doubts: true },
      );
      if (answer.doubts.length) warn(doubtAbout("This face", answer.person, answer.doubts[0]));
      else
        notify(answer.added ? `This face is enrolled as ${answer.person}.` : `${answer.person} has this face already.`);
      await look();
    } catch (error) {
      complain(error);
    }
  }
  const unknown = candidates.length ? "Nobody you named is alike enough." : "Give it a name to enrol it.";
  const words = person ? "Recognised" : suggestion ? "Only a suggestion" : reason ? sentence(reason) : unknown;
  const named = person ?? suggestion;
  const best = candidates.find((each) => each.person === named);
  const others = candidates.filter((each) => each !== best).map((each) => candidateLine(each, false));
  return element(
    "li.card.match",
    {},
    cutOut(preview, face.box),
    element(
      "div",
      {},
      element("h3", {}, `${index + 1}. `, named ? personLink(named, shownName(face)) : "Unknown"),
      element("p.quiet", {}, words),
    ),
    best && element("ul.candidates", {}, candidateLine(best, true)),
    others.length > 0 &&
      element(
        "details",
        {},
        element("summary", {}, best ? "Other candidates" : "Closest people"),
        element("ul.candidates", {}, others),
      ),
    nameField({ label: `Enrol face ${index + 1} as`, placeholder: "Enrol as…", choose: enrol }).node,
  );
}

const node = element(
  "section.stack",
  {},
  heading("Who is in this photo?", "Each face is looked up among the people you have named. The photo is not kept."),
  advice,
  dropZone("A photo", "Drop one or several here, or choose files", take),
  results,
);

function refresh() {
  advice.hidden = gallery.people.length > 0;
  fill(
    advice,
    "Nobody has a name yet. Drop a photo and name its faces here, or ",
    link("a", "enrol", {}, "enrol someone"),
    " first.",
  );
  photos.filter(({ evidence }) => evidence !== evidenceNow()).forEach(identify);
}

export const identifyView = () => ({ node, refresh, takeFiles: take });
