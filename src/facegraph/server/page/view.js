// Small helpers for the page's elements and words.

export const byId = (id) => document.getElementById(id);

/** A new element. Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function say(status, text, { failed = false } = {}) {
  status.textContent = text;
  status.classList.toggle("failed", failed);
}

/** Shows a file in an <img>. Resolves to false if the browser cannot, as with most HEIC and TIFF photos. */
export async function showPicture(image, file) {
  const address = (image.src = URL.createObjectURL(file));
  const shown = await image.decode().then(() => true, () => false);
  URL.revokeObjectURL(address);
  return shown;
}

/** Lets a drop zone say which files it holds. */
export function describeChoice(input) {
  const hint = input.parentElement.querySelector("small");
  const { files } = input;
  hint.dataset.prompt ??= hint.textContent;
  hint.textContent = files.length > 1 ? count(files.length, "photo") : (files[0]?.name ?? hint.dataset.prompt);
}

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export const sentence = (clause) => `${clause[0].toUpperCase()}${clause.slice(1)}.`;

/** A false-match rate in words: "1 in 2,500". */
export function odds(rate) {
  if (rate < 1e-6) return "under 1 in a million";
  if (rate > 0.1) return `${Math.round(rate * 100)} in 100`;
  return `1 in ${Number((1 / rate).toPrecision(2)).toLocaleString("en")}`;
}
