// A grid of the library's photos, by date taken.

import { call } from "../api.js";
import { button, element, fileName } from "../dom.js";
import { pagedList, stop } from "./list.js";
import { photoPicture } from "./pictures.js";
import { dateWords, openPhoto } from "./viewer.js";

const THUMBNAIL_PIXELS = 480;

/** `query()` gives the options of `find`. */
export function photoGrid(query, whenEmpty, onShown) {
  const list = pagedList({
    kind: "photos",
    label: "Photos",
    pageSize: 60,
    async load(offset, limit) {
      const photos = await call("GET", "find", { newest_first: true, ...query(), offset, limit });
      return Object.assign(
        photos.map(({ faces, ...photo }) => photo),
        { total: photos.total },
      ); // A new name redraws nothing.
    },
    key: (photo) => photo.id,
    draw({ id, path, taken, missing }) {
      const entries = () => list.items.map((photo) => ({ photo: photo.id }));
      const open = () =>
        openPhoto(
          entries,
          entries().findIndex(({ photo }) => photo === id),
          list.extend,
        );
      const picture = missing ? element("span.picture.absent") : photoPicture(id, THUMBNAIL_PIXELS);
      const caption = element(
        "span.caption",
        {},
        missing ? `Missing: ${fileName(path)}` : taken ? dateWords(taken) : fileName(path),
      );
      return element(
        "li",
        {},
        stop(button([picture, caption], open, { kind: "tile", ariaLabel: `Open ${fileName(path)}`, title: path })),
      );
    },
    whenEmpty,
    onShown,
  });
  return list;
}
