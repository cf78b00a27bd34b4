// Pictures from the server. They need the token, so they are fetched: a few at a time, as they come into view.

import { call } from "../api.js";
import { element } from "../dom.js";

const AT_ONCE = 4; // A browser opens six connections; the rest stay free for lists and changes.
const RETRY_MILLISECONDS = 3000;
const FACES_A_REQUEST = 60;
const THUMBNAIL_PIXELS = 160;

const waiting = new Set();
let loading = 0;

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) waiting[isIntersecting ? "add" : "delete"](target);
    loadMore();
  },
  { rootMargin: "400px" },
);

function loadMore() {
  for (const frame of waiting) if (!frame.isConnected) waiting.delete(frame);
  while (waiting.size && loading < AT_ONCE) {
    const faces = [...waiting].filter((frame) => frame.face !== undefined).slice(0, FACES_A_REQUEST);
    const frames = faces.length ? faces : [waiting.values().next().value];
    for (const frame of frames) {
      waiting.delete(frame);
      observer.unobserve(frame);
    }
    loading++;
    (faces.length ? loadFaces(faces) : loadPhoto(frames[0]))
      .catch((error) => frames.forEach((frame) => giveUp(frame, error)))
      .finally(() => {
        loading--;
        loadMore();
      });
  }
}

function giveUp(frame, { message, status }) {
  // The server may only be busy or restarting.
  if ([0, 401, 503].includes(status)) setTimeout(() => observer.observe(frame), RETRY_MILLISECONDS);
  else Object.assign(frame, { className: "picture absent", title: message });
}

async function loadFaces(frames) {
  const pictures = await call("GET", "faces/pictures", { id: frames.map(({ face }) => face) });
  for (const frame of frames) {
    if (pictures[frame.face]) frame.append(inlineImage(pictures[frame.face]));
    else giveUp(frame, new Error("The gallery has no picture of this face."));
  }
}

async function loadPhoto(frame) {
  frame.append(await imageOf(await call("GET", `photos/${frame.photo}/picture`, { size: frame.size })));
}

/** Of a JPEG or a PNG in base64. */
export const inlineImage = (content, alt = "") =>
  element("img", {
    alt,
    draggable: false,
    src: `data:image/${content.startsWith("iVBOR") ? "png" : "jpeg"};base64,${content}`,
  });

export async function imageOf(blob) {
  const image = element("img", { alt: "", draggable: false, src: URL.createObjectURL(blob) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

function picture(subject) {
  const frame = element("span.picture", subject);
  observer.observe(frame);
  return frame;
}

export const facePicture = (face) => (face == null ? element("span.picture.absent") : picture({ face }));

export const photoPicture = (photo, size) => picture({ photo, size });

/** The upright picture that the server made of an upload, with the size that its boxes refer to. */
export async function previewOf({ jpeg, width, height }) {
  const image = inlineImage(jpeg);
  await image.decode();
  return { image, width, height };
}

/** A face cut from a preview. */
export function cutOut({ image, width }, [x, y, boxWidth, boxHeight]) {
  const scale = image.naturalWidth / width;
  const side = 1.4 * Math.max(boxWidth, boxHeight) * scale;
  const [left, top] = [x + boxWidth / 2, y + boxHeight / 2].map((centre) => centre * scale - side / 2);
  const canvas = element("canvas", { width: THUMBNAIL_PIXELS, height: THUMBNAIL_PIXELS });
  canvas.getContext("2d").drawImage(image, left, top, side, side, 0, 0, THUMBNAIL_PIXELS, THUMBNAIL_PIXELS);
  return element("span.picture", {}, canvas);
}
