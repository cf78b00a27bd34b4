// Suggestions, one at a time, answered with single keys.

import { call } from "../api.js";
import { blank, button, count, element, fileName, fill, heading } from "../dom.js";
import { hide, name, reject } from "../parts/changes.js";
import { nameField } from "../parts/names.js";
import { facePicture } from "../parts/pictures.js";
import { scene } from "../parts/scene.js";
import { largePicture, openPhoto } from "../parts/viewer.js";
import { link } from "../router.js";
import { gallery } from "../state.js";

const QUEUE = 20;
const KNOWN_FACES = 4;
const CONTEXT_PIXELS = 900;

async function showKnownFaces(place, person) {
  const faces = await call("GET", "faces", { name: person, state: "confirmed", limit: KNOWN_FACES });
  place.classList.add(`of-${faces.length}`);
  fill(
    place,
    faces.map(({ id }) => facePicture(id)),
  );
}

async function showInPhoto(place, face) {
  const [{ width, height }, image] = await Promise.all([
    call("GET", `photos/${face.photo}`),
    largePicture(face.photo, CONTEXT_PIXELS),
  ]);
  const open = () => openPhoto(() => [{ photo: face.photo, face: face.id }], 0);
  fill(
    place,
    scene({ image, width, height }, [{ box: face.box, tone: "suggested" }], open).node,
    element("p.quiet", {}, fileName(face.path)),
  );
}

export function reviewView() {
  const [left, place] = [element("span", { role: "status" }), element("div")];
  const [skipped, beingSent] = [new Set(), new Set()];
  let [queue, current, latest] = [[], null, 0];
  let lastAnswered = null;

  async function refresh() {
    const request = ++latest;
    try {
      const faces = await call("GET", "faces", { state: "suggested", limit: QUEUE + skipped.size });
      if (request !== latest) return;
      left.textContent = faces.total ? `${count(faces.total, "face")} may be someone you named.` : "";
      queue = faces.filter(({ id }) => !skipped.has(id) && !beingSent.has(id));
      // An answer that was undone comes back at once. Otherwise the question stays, so that a key never hits another.
      const again = (face) => face && queue.find(({ id, person }) => id === face.id && person === face.person);
      const stays =
        current && (again(current) ?? (queue.length >= QUEUE && (await isStillSuggested(current)) && current));
      if (request === latest) show(again(lastAnswered) || stays || queue[0]);
    } catch (error) {
      current = null;
      fill(place, element("p.problem", { role: "alert" }, error.message), button("Try again", refresh));
    }
  }

  async function isStillSuggested({ id, photo, person }) {
    const { faces } = await call("GET", `photos/${photo}`).catch(() => ({ faces: [] }));
    return faces.some((face) => face.id === id && face.person === person && face.state === "suggested");
  }

  async function answer(face, act) {
    latest++;
    if (act) beingSent.add(face.id);
    else skipped.add(face.id);
    lastAnswered = face;
    queue = queue.filter(({ id }) => id !== face.id);
    if (queue.length) show(queue[0]);
    else [current, place.inert] = [null, true];
    await act?.();
    beingSent.delete(face.id);
    refresh();
  }

  function show(face) {
    if (face && face.id === current?.id && face.person === current.person) return;
    const focused = place.contains(document.activeElement) && document.activeElement.ariaKeyShortcuts;
    [current, place.inert] = [face, false];
    fill(place, face ? question(face) : allDone());
    if (focused && focused !== "M")
      place.querySelector(`[aria-keyshortcuts=${focused}]`)?.focus({ preventScroll: true });
  }

  function allDone() {
    if (skipped.size && gallery.status.counts.suggested) {
      const again = () => {
        skipped.clear();
        refresh();
      };
      return blank(
        "review",
        "Only skipped faces are left",
        "They stay suggestions until you answer.",
        button("Go through them", again),
      );
    }
    const text = "A face that may be someone you named waits here for your yes or no.";
    return blank("review", "Nothing to review", text, link("a.button", "unnamed", {}, "Name more faces"));
  }

  function question(face) {
    const { id, person } = face;
    const [known, context] = [element("div.mosaic"), element("div.context")];
    showKnownFaces(known, person).catch((error) => fill(known, element("p.quiet", {}, error.message)));
    showInPhoto(context, face).catch((error) => fill(context, element("p.quiet", {}, error.message)));
    const figure = (picture, caption) => element("figure", {}, picture, element("figcaption", {}, caption));
    const other = nameField({
      label: "Someone else",
      placeholder: "Someone else…",
      key: "M",
      choose: (chosen) => answer(face, () => name(chosen, id)),
    });
    const asking = element(
      "div.card.asking",
      {},
      element("h2", { ariaLive: "polite" }, "Is this ", element("bdi", {}, person), "?"),
      element(
        "div.pair",
        {},
        figure(facePicture(id), "This face"),
        figure(known, link("a", "person", { name: person }, element("bdi", {}, person))),
      ),
      element(
        "div.pair",
        {},
        button("Yes", () => answer(face, () => name(person, id)), { kind: "primary", key: "Y" }),
        button("No", () => answer(face, () => reject(person, id)), { key: "N" }),
      ),
      element(
        "div.row",
        {},
        other.node,
        button("Skip", () => answer(face), { key: "S" }),
        button("Hide", () => answer(face, () => hide(id)), { key: "H" }),
      ),
    );
    return element("div.review", {}, asking, context);
  }

  return { node: element("section", {}, heading("Review", left), place), refresh };
}
