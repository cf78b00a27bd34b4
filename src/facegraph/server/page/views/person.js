// One person: their photos and faces, and renaming, merging or forgetting them.

import { blank, button, count, element, fill } from "../dom.js";
import { ask } from "../parts/dialogs.js";
import { faceGrid } from "../parts/faces.js";
import { faceCount, nameField } from "../parts/names.js";
import { notify } from "../parts/notices.js";
import { photoGrid } from "../parts/photos.js";
import { facePicture } from "../parts/pictures.js";
import { tabs } from "../parts/tabs.js";
import { go, link } from "../router.js";
import { look, personCalled, send, undo } from "../state.js";
import { stage } from "./enrol.js";

async function become(before, name, outcome) {
  await look();
  go("person", { name, before }, { replace: true });
  notify(outcome, button("Undo", undo, { key: "U" }));
}

function rename(name) {
  const input = element("input", { value: name, maxLength: 255, autocomplete: "off", required: true });
  ask({
    title: `Rename ${name}`,
    body: element("label.field", {}, "New name", input),
    verb: "Rename",
    async act() {
      const { person } = await send("PATCH", "people", { name, new_name: input.value }).catch((error) => {
        throw error.status === 409
          ? new Error(
              `Someone is called ${input.value.trim()} already. If they are one person, cancel and choose Merge.`,
            )
          : error;
      });
      await become(name, person, `${name} is now ${person}.`);
    },
  });
  input.select();
}

function merge(name) {
  const faces = element("div.merging");
  const figure = (person) =>
    element("figure", {}, facePicture(personCalled(person)?.cover), element("figcaption", { dir: "auto" }, person));
  const choose = (other) => fill(faces, figure(name), element("span", { ariaLabel: "into" }, "→"), figure(other));
  const field = nameField({ label: "The other person", allowNew: false, except: () => [name], choose });
  field.input.required = true;
  ask({
    title: `Merge ${name}`,
    body: [element("p", {}, "Their faces go to the person whom you choose, and that name is kept."), field.node, faces],
    verb: "Merge",
    async act() {
      const { person } = await send("POST", "merge", { name, into: field.input.value });
      await become(name, person, `${name} is merged into ${person}.`);
    },
  });
}

function forget(name) {
  ask({
    title: `Forget ${name}?`,
    body: element(
      "p",
      {},
      "Their name and faces are erased from the gallery. This cannot be undone. Your original photos are not touched.",
    ),
    verb: "Forget",
    kind: "danger",
    async act() {
      await send("DELETE", "people", { name });
      await look();
      go("people", {}, { replace: true });
      notify(`${name} is forgotten.`);
    },
  });
}

function content(name, part) {
  if (part === "photos") {
    return photoGrid(
      () => ({ name }),
      () => blank("photos", "No photos", "This person has not been found in a scanned photo."),
    );
  }
  if (part === "suggested") {
    return faceGrid({ name, state: "suggested" }, () =>
      blank("review", "No suggestions", "No other face seems to be this person."),
    );
  }
  return faceGrid({ name }, () => null);
}

/** `before` is the name before a rename or a merge, which an undo brings back. */
export function personView({ name, before, part = personCalled(name)?.photos ? "photos" : "faces" }) {
  const [portrait, summary, parts] = [element("div"), element("p.quiet"), element("div")];
  const list = content(name, part);
  const action = (verb, act, kind) => button(verb, () => act(name), { kind, ariaLabel: `${verb} ${name}` });
  const head = element(
    "div.profile",
    {},
    portrait,
    element("div", {}, element("h1", { tabIndex: -1 }, element("bdi", {}, name)), summary),
    element(
      "div.row",
      {},
      link("a.button", "enrol", { name }, "Add photos"),
      action("Rename", rename),
      action("Merge", merge),
      action("Forget", forget, "plain.warning"),
    ),
  );
  const node = element("section");
  let shown = {};

  function refresh() {
    const entry = personCalled(name);
    if (!entry) {
      shown = {};
      return fill(
        node,
        blank(
          "people",
          "Nobody has this name now",
          "They were renamed, merged or forgotten.",
          link("a.button", "people", {}, "All people"),
        ),
      );
    }
    if (!head.isConnected) fill(node, head, parts, list.node);
    if (entry.cover !== shown.cover) fill(portrait, facePicture(entry.cover));
    summary.textContent = `${count(entry.faces, "face")} confirmed, ${entry.recognised.toLocaleString("en")} recognised`;
    const tab = (label, id, number) => ({
      label,
      number,
      view: "person",
      options: { name, part: id },
      current: id === part,
    });
    if (JSON.stringify(entry) !== JSON.stringify(shown)) {
      const together = entry.photos > 0 && { label: "With others", view: "photos", options: { names: [name] } };
      fill(
        parts,
        tabs(
          tab("Photos", "photos", entry.photos),
          tab("Faces", "faces", faceCount(entry)),
          tab("Suggested", "suggested", entry.suggested),
          together,
        ),
      );
    }
    shown = entry;
    list.refresh();
  }

  return {
    node,
    refresh() {
      if (before !== name && personCalled(before)) go("person", { name: before }, { replace: true });
      else refresh();
    },
    takeFiles(files) {
      go("enrol", { name });
      stage(files);
    },
  };
}
