// Photos from the user's machine: chosen, dropped or pasted, alone or in folders.

import { element, icon } from "../dom.js";
import { gallery } from "../state.js";
import { complain } from "./notices.js";

// Browsers do not count all of these as images.
const ACCEPTED = "image/*,.heic,.heif,.jxl,.dng,.cr2,.cr3,.nef,.arw,.raf,.orf,.rw2,.pef,.srw";
const CLUTTER = /^\.|^(thumbs\.db|desktop\.ini)$|\.(xmp|aae)$/i;

/** A place to drop files on, which also opens the file chooser. */
export function dropZone(title, hint, take) {
  const input = element("input", { type: "file", accept: ACCEPTED, multiple: true, title: "" });
  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // Or the same file, chosen again, would go unnoticed.
    if (files.length) take(files);
  };
  const words = element("span", {}, element("b", {}, title), " ", element("small", {}, hint));
  return element("label.drop", { takeFiles: take }, input, icon("upload"), words);
}

/** Hands what is dropped or pasted to the zone under it, or else to the function that `viewTaker` returns. */
export function catchDrops(viewTaker) {
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", async (event) => {
    event.preventDefault();
    if (!event.dataTransfer.types.includes("Files")) return;
    const take = event.composedPath().find((node) => node.takeFiles)?.takeFiles ?? viewTaker();
    if (!take) return complain("Photos can be dropped on Compare, Identify, People or a person.");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const files = (await Promise.all(items.map(filesOf))).flat();
    if (files.length) take(files);
  });
  addEventListener("paste", ({ clipboardData: { files } }) => files.length && viewTaker()?.([...files]));
}

async function filesOf(item) {
  const entry = item.webkitGetAsEntry();
  if (!entry?.isDirectory) return [item.getAsFile()];
  try {
    const files = await filesUnder(entry);
    if (!files.length) complain(`The folder ${entry.name} holds no photos.`);
    return files;
  } catch {
    complain(`The folder ${entry.name} cannot be read.`);
    return [];
  }
}

async function filesUnder(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files.sort((a, b) => a.name.localeCompare(b.name));
    for (const child of batch) if (!CLUTTER.test(child.name)) files.push(...(await filesUnder(child)));
  }
}

/** A file's content as it is now. Read first, since a failed upload would not say that the file was at fault. */
export async function readFile(file) {
  const [size, limit] = [file.size, gallery.status.max_photo_bytes].map((bytes) => Math.ceil(bytes / 2 ** 20));
  if (file.size > gallery.status.max_photo_bytes) {
    throw new Error(`${file.name}: at ${size} MiB it is too large to upload; the limit is ${limit} MiB`);
  }
  const content = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name}: cannot be read; it may be a folder, or have changed since it was chosen`);
  });
  return new File([content], file.name);
}
