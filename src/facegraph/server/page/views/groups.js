// Faces without a name: in groups to name at once, all together, and those that were hidden.

import { call } from "../api.js";
import { blank, button, count, element, fill, heading } from "../dom.js";
import { hide, name } from "../parts/changes.js";
import { faceGrid } from "../parts/faces.js";
import { pagedList, stop } from "../parts/list.js";
import { nameField } from "../parts/names.js";
import { facePicture } from "../parts/pictures.js";
import { tabs } from "../parts/tabs.js";
import { go, link } from "../router.js";
import { gallery } from "../state.js";
import { nothingScanned } from "./library.js";

const FACES_ON_A_CARD = 6;

function underTabs(current, lead, list) {
  const tab = (label, view) => ({ label, view, current: view === current });
  const parts = tabs(tab("Groups", "unnamed"), tab("All faces", "ungrouped"), tab("Hidden", "hidden"));
  return { node: element("section", {}, heading("Unnamed", lead), parts, list.node), refresh: list.refresh };
}

function noneLeft() {
  const { counts, scan } = gallery.status;
  if (scan.running) return blank("unnamed", "Looking for faces", "Groups appear here as the scan goes on.");
  if (!counts.photos) return nothingScanned();
  const text = counts.faces ? "Every group has a name, or is hidden." : "No faces were found in the scanned photos.";
  return blank("review", "Nothing left to name", text, link("a.button", "people", {}, "See the people"));
}

/** The name that most of these faces are suggested as. */
const likelyName = (faces) =>
  faces
    .map(({ person }) => person)
    .find((one) => one && 2 * faces.filter(({ person }) => person === one).length > faces.length);

function groupCard({ group, size, faces }, list) {
  // The card goes at once, so that the next name can be typed while the gallery judges the other faces again.
  async function settle(act, focused) {
    const others = [...card.parentNode.children].filter((other) => !other.hidden);
    const at = others.indexOf(card);
    (others[at + 1] ?? others[at - 1])?.querySelector(focused).focus({ preventScroll: true });
    card.hidden = true;
    if (await act()) field.input.value = "";
    await list.refresh();
    card.hidden = false;
  }

  const field = nameField({
    label: `Name for group ${group}`,
    placeholder: "Who is this?",
    choose: (person) => settle(() => name(person, group), "input"),
  });
  stop(field.input);
  const mosaic = link(`a.mosaic.of-${faces.length}`, "group", { group }, ...faces.map(({ id }) => facePicture(id)));
  mosaic.ariaLabel = `See the ${count(size, "face")} of group ${group}`;
  const hiding = button("Hide", () => settle(() => hide(group), ".bare"), {
    kind: "bare",
    ariaLabel: `Hide group ${group}`,
  });
  const likely = likelyName(faces);
  const accept =
    likely &&
    button(element("bdi", {}, `${likely}?`), () => settle(() => name(likely, group), "a"), {
      kind: "plain.likely",
      ariaLabel: `Name group ${group} ${likely}`,
    });
  const card = element(
    "li.card.group",
    {},
    mosaic,
    element("div.row.between", {}, element("b", {}, count(size, "face")), hiding),
    field.node,
    accept,
  );
  return card;
}

export function groupsView() {
  const list = pagedList({
    kind: "groups",
    label: "Groups, largest first",
    pageSize: 24,
    load: (offset, limit) => call("GET", "groups", { faces_each: FACES_ON_A_CARD, offset, limit }),
    key: ({ group }) => group,
    draw: (group) => groupCard(group, list),
    whenEmpty: noneLeft,
  });
  return underTabs(
    "unnamed",
    "Faces that seem to be one person, largest group first. Type a name and press Enter.",
    list,
  );
}

export const looseView = () =>
  underTabs(
    "ungrouped",
    "Every face without a name, with those that are too poor to be grouped.",
    faceGrid({ state: "unnamed" }, noneLeft),
  );

export const hiddenView = () =>
  underTabs(
    "hidden",
    "Faces of no interest, and things that are not faces. They are never grouped or recognised.",
    faceGrid({ state: "hidden" }, () =>
      blank("unnamed", "Nothing is hidden", "What you hide is kept here, and can be shown again."),
    ),
  );

export function groupView({ group }) {
  if (!group) return groupsView();
  const back = () => link("a.button", "unnamed", {}, "All groups");
  const grid = faceGrid({ group }, () => null);
  const leave = async (changing) => (await changing) && go("unnamed", {}, { replace: true });
  const field = nameField({
    label: "Name for the whole group",
    placeholder: "Name them all…",
    choose: (person) => leave(name(person, group)),
  });
  const size = element("span");
  const head = heading(
    `Group ${group}`,
    size,
    field.node,
    button("Hide all", () => leave(hide(group))),
    back(),
  );
  const node = element("section", {}, head, grid.node);
  return {
    node,
    async refresh() {
      const left = await call("GET", "faces", { group, limit: 1 }).catch((error) => error);
      if (left.status === 404 || left.total === 0) {
        return fill(
          node,
          blank("review", "This group is gone", "Its faces were named or hidden, or joined another group.", back()),
        );
      }
      if (!head.isConnected) fill(node, head, grid.node);
      if (left.total)
        size.textContent = `${count(left.total, "face")}. Name or hide any that do not belong, then name the rest.`;
      grid.refresh();
    },
  };
}
