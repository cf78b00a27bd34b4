// One photo of the library, large, with its faces to name.

import { call } from "../api.js";
import { button, element, fileName, fill, iconButton, sentence } from "../dom.js";
import { link } from "../router.js";
import { change, gallery } from "../state.js";
import { hide, name, reject } from "./changes.js";
import { openDialog } from "./dialogs.js";
import { nameField } from "./names.js";
import { facePicture, imageOf } from "./pictures.js";
import { fromTheLeft, pair, scene } from "./scene.js";

const LARGE_PIXELS = 2000;
const STATES = {
  confirmed: "Confirmed",
  recognised: "Recognised",
  suggested: "Suggested",
  hidden: "Hidden",
  unnamed: "",
};

export const dateWords = (taken) => new Date(taken).toLocaleDateString("en-GB", { dateStyle: "long" });

export const largePicture = async (id, size = LARGE_PIXELS) =>
  imageOf(await call("GET", `photos/${id}/picture`, { size }));

const shownName = ({ person, state }) => (person === null ? null : state === "suggested" ? `${person}?` : person);

function faceCard(face, index) {
  const { id, person, state, reason } = face;
  const field = nameField({
    label: `Name for face ${index + 1}`,
    placeholder: person === null ? "Who is this?" : "Someone else…",
    choose(chosen) {
      field.input.value = "";
      name(chosen, id);
    },
  });
  const title =
    person === null ? "Unnamed" : link("a", "person", { name: person }, element("bdi", {}, shownName(face)));
  const small = { kind: "plain.small" };
  return element(
    "li.card.match",
    { face: id },
    facePicture(id),
    element(
      "div",
      {},
      element("h3", {}, `${index + 1}. `, title),
      element("p.quiet", {}, reason && !person ? sentence(reason) : STATES[state]),
    ),
    element(
      "div.row",
      {},
      field.node,
      person !== null && state !== "confirmed" && button("Confirm", () => name(person, id), small),
      person !== null && button("Not this person", () => reject(person, id), small),
      state === "hidden"
        ? button("Show again", () => change("unhide", { id }, () => "1 face shown again."), small)
        : button("Hide", () => hide(id), small),
    ),
  );
}

/** `entries()` lists { photo, face? } to step through, and `extend` makes that list longer. */
export function openPhoto(entries, start, extend) {
  let [known, position, latest] = [entries(), start, 0];
  let picture = null;
  const [stage, side] = [element("div.stage"), element("aside")];
  const [previous, next] = [
    iconButton("left", "Previous photo", () => step(-1)),
    iconButton("right", "Next photo", () => step(1)),
  ];
  const close = Object.assign(
    iconButton("close", "Close", () => dialog.close()),
    { autofocus: true },
  );
  const dialog = element(
    "dialog.viewer",
    { ariaLabel: "Photo" },
    element("div.controls", {}, close, previous, next),
    stage,
    side,
  );

  async function step(by) {
    if (position + by >= known.length - 1 && extend) {
      await extend();
      const seen = new Set(known.map((entry) => JSON.stringify(entry)));
      known = [...known, ...entries().filter((entry) => !seen.has(JSON.stringify(entry)))];
    }
    if (!known[position + by]) return;
    position += by;
    show();
  }

  async function show() {
    const [request, entry] = [++latest, known[position]];
    previous.ariaDisabled = `${position === 0}`;
    next.ariaDisabled = `${position === known.length - 1}`;
    if (picture?.photo !== entry.photo)
      picture = { photo: entry.photo, image: largePicture(entry.photo).catch((error) => error) };
    const [photo, image] = await Promise.all([
      call("GET", `photos/${entry.photo}`).catch((error) => error),
      picture.image,
    ]);
    if (request !== latest || picture.looks === JSON.stringify([photo, entry])) return;
    picture.looks = JSON.stringify([photo, entry]);
    const trouble = [photo, image].find((part) => part instanceof Error);
    const faces = fromTheLeft(photo.faces ?? []);
    const cards = faces.map(faceCard);
    if (trouble) fill(stage, element("p", {}, trouble.message));
    else {
      const marks = faces.map((face) => ({ box: face.box, name: shownName(face), tone: face.state }));
      const { node, boxes } = scene({ image, width: photo.width, height: photo.height }, marks, (index) =>
        cards[index].querySelector("input").focus(),
      );
      faces.forEach((face, index) => {
        pair(boxes[index], cards[index]);
        for (const part of [boxes[index], cards[index]])
          part.classList.toggle("meant", faces.length > 1 && face.id === entry.face);
      });
      fill(stage, node);
    }
    const active = document.activeElement;
    const heir = cards.find(({ face }) => face === active.closest(".match")?.face);
    fill(
      side,
      photo.path && [
        element("h2", {}, fileName(photo.path)),
        element("p.quiet", {}, photo.taken && `${dateWords(photo.taken)}\n`, photo.path),
      ],
      cards.length
        ? element("ol.matches", {}, cards)
        : photo.path && element("p", {}, "No faces were found in this photo."),
    );
    // What is being typed for one face outlasts the change that was made to another.
    if (heir && active.matches("input"))
      Object.assign(heir.querySelector("input"), { value: active.value }).focus({ preventScroll: true });
    else heir?.querySelector("button").focus({ preventScroll: true });
    if (!dialog.contains(document.activeElement)) close.focus({ preventScroll: true });
  }

  dialog.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.target.value) step(by);
  };
  gallery.addEventListener("changed", show);
  dialog.addEventListener("close", () => gallery.removeEventListener("changed", show));
  openDialog(dialog);
  show();
}
