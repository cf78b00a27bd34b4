// Faces of the library: what can be done to them, and a grid in which to select several.

import { call } from "../api.js";
import { button, count, element, fileName, fill, iconButton } from "../dom.js";
import { change, look, send } from "../state.js";
import { hide, name, reject } from "./changes.js";
import { ask } from "./dialogs.js";
import { pagedList, stop } from "./list.js";
import { nameField } from "./names.js";
import { notify } from "./notices.js";
import { facePicture } from "./pictures.js";
import { openPhoto } from "./viewer.js";

const isEnrolled = (face) => face.photo === null;

function erase(faces) {
  ask({
    title: `Erase ${count(faces.length, "enrolled face")}?`,
    body: element("p", {}, "This cannot be undone. Your original photos are not touched."),
    verb: "Erase",
    kind: "danger",
    async act() {
      await send("DELETE", "faces", { name: faces[0].person, id: faces.map(({ id }) => id) }).finally(look);
      notify(`${count(faces.length, "face")} erased.`);
    },
  });
}

/** The faces that `query` asks the server for. A click selects, Shift extends, and Enter opens the photo. */
export function faceGrid(query, whenEmpty) {
  const chosen = new Set();
  let anchor = null;

  const list = pagedList({
    kind: "faces",
    label: "Faces",
    pageSize: 120,
    load: (offset, limit) => call("GET", "faces", { ...query, offset, limit }),
    key: (face) => face.id,
    draw: tile,
    whenEmpty,
    onShown: showChoice,
  });
  const selection = () => list.items.filter(({ id }) => chosen.has(id));
  const select = (faces) => {
    chosen.clear();
    for (const { id } of faces) chosen.add(id);
    showChoice();
  };
  async function apply(act, faces = selection()) {
    list.nodeOf(faces[0])?.firstChild.focus({ preventScroll: true }); // The bar, which has the focus, is about to go.
    if (await act(faces.map(({ id }) => id))) select([]);
  }

  const field = nameField({
    label: "Name for the selected faces",
    placeholder: query.name ? "Move to…" : "Name them…",
    key: "M",
    async choose(person) {
      await apply((ids) => name(person, ids));
      field.input.value = "";
    },
  });
  const [words, actions] = [element("b", { role: "status" }), element("div.row")];
  const bar = element("div.selection", { role: "toolbar", ariaLabel: "Selected faces" }, words, field.node, actions);
  const hint = element(
    "div.selection.idle",
    {},
    element("span.quiet", {}, "Click faces to select them; Shift selects a run."),
    button("Select all shown", () => select(list.items), { key: "A" }),
  );

  function showChoice() {
    for (const face of list.items) list.nodeOf(face).firstChild.ariaPressed = `${chosen.has(face.id)}`;
    const faces = selection();
    bar.hidden = !faces.length;
    hint.hidden = faces.length > 0 || !list.items.length;
    const scanned = faces.filter((face) => !isEnrolled(face));
    const onScanned = (act) => () =>
      apply(
        act,
        selection().filter((face) => !isEnrolled(face)),
      );
    const offered = [
      query.name &&
        faces.some(({ state }) => state !== "confirmed") && [
          "Confirm",
          "Y",
          () => apply((ids) => name(query.name, ids)),
        ],
      query.name && scanned.length && ["Not this person", "N", onScanned((ids) => reject(query.name, ids))],
      query.state !== "hidden" && scanned.length && ["Hide", "H", onScanned(hide)],
      query.state === "hidden" && [
        "Show again",
        "S",
        () => apply((id) => change("unhide", { id }, ({ faces }) => `${count(faces, "face")} shown again.`)),
      ],
      scanned.length < faces.length && ["Erase enrolled", "E", () => erase(selection().filter(isEnrolled))],
      ["Clear", "Escape", () => apply(() => true)],
    ].filter(Boolean);
    words.textContent = `${faces.length.toLocaleString("en")} selected`;
    if (actions.dataset.keys !== `${offered.map(([, key]) => key)}`) {
      fill(
        actions,
        offered.map(([label, key, act]) => button(label, act, { key })),
      );
      actions.dataset.keys = offered.map(([, key]) => key);
    }
  }

  function toggle(face, { shiftKey }) {
    const [from, to] = [anchor, face.id].map((id) => list.items.findIndex((each) => each.id === id));
    const run = shiftKey && from >= 0 ? list.items.slice(Math.min(from, to), Math.max(from, to) + 1) : [face];
    const method = chosen.has(face.id) && !shiftKey ? "delete" : "add";
    for (const { id } of run) chosen[method](id);
    anchor = face.id;
    showChoice();
  }

  function tile(face) {
    const source = face.path ? fileName(face.path) : "an upload";
    const open = () => {
      const faces = () => list.items.filter((each) => !isEnrolled(each));
      openPhoto(
        () => faces().map(({ id, photo }) => ({ photo, face: id })),
        faces().findIndex(({ id }) => id === face.id),
        list.extend,
      );
    };
    const tag = isEnrolled(face) ? "enrolled" : face.state === "confirmed" ? "confirmed" : null;
    const choice = button(
      [facePicture(face.id), tag && element(`span.tag.${tag}`, {}, tag)],
      (event) => toggle(face, event),
      {
        kind: `tile.${face.state}`,
        ariaLabel: `Face in ${source}`,
        title: source,
      },
    );
    if (isEnrolled(face)) return element("li", {}, stop(choice));
    choice.ondblclick = open;
    choice.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      open();
    };
    return element(
      "li",
      {},
      stop(choice),
      Object.assign(iconButton("expand", `Open ${source}`, open), { tabIndex: -1 }),
    );
  }

  return { node: element("div", {}, hint, bar, list.node), refresh: list.refresh, list };
}
