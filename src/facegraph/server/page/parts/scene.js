// A photo with a box on each face. Labels move, shorten or give way, so that none covers another.

import { button, element } from "../dom.js";
import { cutOut } from "./pictures.js";

const SHORTEST_NAME_PIXELS = 60;
const [BELOW, ABOVE, WITHIN] = [0, 1, 2];

/** The server counts faces from the largest; people read them from the left. `number` is the server's. */
export const fromTheLeft = (faces) =>
  faces.map((face, index) => ({ ...face, number: index + 1 })).sort((a, b) => a.box[0] - b.box[0]);

/** Each mark is { box, name?, tone? }. Returns the node and its boxes, which are buttons that call `choose`. */
export function scene({ image, width, height }, marks, choose) {
  const boxes = marks.map(({ box: [x, y, boxWidth, boxHeight], name, tone = "unnamed" }, index) => {
    const label = element(
      "span.label",
      {},
      marks.length > 1 && element("b", {}, `${index + 1}`),
      name && element("bdi", {}, name),
    );
    const ariaLabel = `Face ${index + 1}${name ? `: ${name}` : ""}`;
    const box = button(label, () => choose(index), { kind: `box.${tone}`, ariaLabel });
    const percent = (share) => `${100 * share}%`;
    Object.assign(box.style, {
      left: percent(x / width),
      top: percent(y / height),
      width: percent(boxWidth / width),
      height: percent(boxHeight / height),
    });
    return box;
  });
  const node = element("div.scene", {}, image, boxes);
  node.style.setProperty("--aspect", width / height);
  new ResizeObserver(() => placeLabels(node, boxes)).observe(node);
  return { node, boxes };
}

/** Lights a face's box and its card together. */
export function pair(box, card) {
  for (const part of [box, card]) {
    for (const [type, lit] of Object.entries({
      pointerenter: true,
      focusin: true,
      pointerleave: false,
      focusout: false,
    })) {
      part.addEventListener(type, () => [box, card].forEach((each) => each.classList.toggle("lit", lit)));
    }
  }
}

/** A photo in which one face is chosen, by its box or by its thumbnail. `faces` come from `fromTheLeft`. */
export function facePicker(preview, faces, onChoice, chosen = faces.length === 1 ? faces[0] : null) {
  const choose = (index) => {
    mark(faces[index]);
    onChoice(faces[index]);
  };
  const { node, boxes } = scene(preview, faces, choose);
  const thumbnails = faces.map((face, index) =>
    button([cutOut(preview, face.box), element("b", {}, `${index + 1}`)], () => choose(index), {
      kind: "thumbnail",
      ariaLabel: `Choose face ${index + 1}`,
    }),
  );
  const mark = (face) => {
    for (const parts of [boxes, thumbnails])
      parts.forEach((part, index) => (part.ariaPressed = `${faces[index] === face}`));
  };
  boxes.forEach((box, index) => pair(Object.assign(box, { tabIndex: -1 }), thumbnails[index]));
  mark(chosen);
  return element("div.picker", {}, node, faces.length > 1 && element("div.thumbnails", {}, thumbnails));
}

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

function placeLabels(node, boxes) {
  const frame = node.getBoundingClientRect();
  const faces = boxes.map((box) => box.getBoundingClientRect());
  const labels = boxes.map((box) => box.firstChild);
  const measure = (className) => {
    for (const label of labels) Object.assign(label, { className }).style.removeProperty("--room");
    return labels.map((label) => label.getBoundingClientRect());
  };
  const [short, full] = [measure("label short measured"), measure("label measured")];

  const spot = (face, { width, height }, side) => {
    const left = Math.max(frame.left, Math.min((face.left + face.right - width) / 2, frame.right - width));
    const top = [face.bottom + 2, face.top - height - 2, Math.min(face.bottom, frame.bottom) - height - 1][side];
    return { left, top, right: left + width + 2, bottom: top + height };
  };
  const isInside = ({ top, bottom }) => top >= frame.top && bottom <= frame.bottom;
  const taken = faces.map(() => null);
  const settle = (index, size, sides, obstacles) =>
    sides
      .map((side) => spot(faces[index], size, side))
      .find(
        (place) =>
          isInside(place) &&
          ![...taken, ...obstacles].some((other, whose) => other && whose !== index && overlap(place, other)),
      );

  // Every face gets its number first; a name then takes its place where there is room.
  for (const index of faces.keys()) {
    taken[index] =
      settle(index, short[index], [BELOW, ABOVE], faces) ?? settle(index, short[index], [WITHIN, BELOW, ABOVE], []);
  }
  faces.forEach((face, index) => {
    const clipped = { width: Math.min(full[index].width, face.width - 2), height: full[index].height };
    const whole = settle(index, full[index], [BELOW, ABOVE], faces);
    const named =
      whole ??
      (face.width >= SHORTEST_NAME_PIXELS
        ? (settle(index, clipped, [BELOW, ABOVE], faces) ?? settle(index, clipped, [WITHIN], []))
        : null);
    if (named && !whole) labels[index].style.setProperty("--room", `${clipped.width}px`);
    const place = (taken[index] = named ?? taken[index]) ?? spot(face, short[index], BELOW);
    labels[index].className = named ? "label" : taken[index] ? "label short" : "label crowded";
    Object.assign(labels[index].style, { left: `${place.left - face.left}px`, top: `${place.top - face.top}px` });
  });
}
