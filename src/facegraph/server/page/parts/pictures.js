// Pictures from the server. They need the token, so they are fetched: a few at a time, as they come into view.

import { call } from "../api.js";
import { element } from "../dom.js";

const AT_ONCE = 4; // A browser opens six connections; the rest stay free for lists and changes.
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
  for (const frame of waiting) {
    if (loading >= AT_ONCE) return;
    waiting.delete(frame);
    observer.unobserve(frame);
    if (!frame.isConnected) continue;
    loading++;
    frame.load().finally(() => {
      loading--;
      loadMore();
    });
  }
}

export async function imageOf(blob) {
  const image = element("img", { alt: "", draggable: false, src: URL.createObjectURL(blob) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

function picture(path, query) {
  const frame = element("span.picture");
  frame.load = async () => {
    try {
      frame.append(await imageOf(await call("GET", path, query)));
    } catch (error) {
      Object.assign(frame, { className: "picture absent", title: error.message });
    }
  };
  observer.observe(frame);
  return frame;
}

export const facePicture = (id) => (id == null ? element("span.picture.absent") : picture(`faces/${id}/picture`));

export const photoPicture = (id, size) => picture(`photos/${id}/picture`, { size });

/** The upright picture that the server made of an upload, with the size that its boxes refer to. */
export async function previewOf({ jpeg, width, height }) {
  const image = element("img", { alt: "", draggable: false, src: `data:image/jpeg;base64,${jpeg}` });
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
