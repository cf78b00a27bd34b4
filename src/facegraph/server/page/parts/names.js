// Finding people by a few letters of their names, and the field that completes a name.

import { count, element, fill } from "../dom.js";
import { gallery } from "../state.js";
import { facePicture } from "./pictures.js";

const OFFERED = 6;
const ALPHABET = [..."abcdefghijklmnopqrstuvwxyz", "ss", "ae", "oe"];
const collator = new Intl.Collator("en", { sensitivity: "base" });
// Letters that Unicode takes for no variant of a plain one, though people type them so.
const plainLetters = new Map(Object.entries({ ı: "i", þ: "th", ð: "d", ə: "e", ŋ: "n", ŧ: "t", ς: "σ" }));
const foldedNames = new WeakMap();

function plain(letter) {
  if (!plainLetters.has(letter))
    plainLetters.set(letter, ALPHABET.find((each) => !collator.compare(each, letter)) ?? letter);
  return plainLetters.get(letter);
}

/** A name without case, accents or punctuation: "Łukasz_O'Neil" is "lukasz oneil". */
export function fold(text) {
  const bare = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{Mark}\p{Cf}'’ʼ]/gu, "");
  return bare
    .replace(/[^\0-\x7f]/gu, plain)
    .replace(/[\p{Punctuation}\s]+/gu, " ")
    .trim();
}

function folded(entry) {
  if (!foldedNames.has(entry)) foldedNames.set(entry, fold(entry.person));
  return foldedNames.get(entry);
}

/** Those whose names hold every word typed, in any order. The whole name ranks first, then starts of words. */
export function search(people, text) {
  const wanted = fold(text);
  if (!wanted) return people.filter(({ person }) => person.includes(text.trim()));
  const words = wanted.split(" ");
  const rank = (entry) =>
    folded(entry) === wanted ? 0 : words.every((word) => ` ${folded(entry)}`.includes(` ${word}`)) ? 1 : 2;
  const found = people.filter((entry) => words.every((word) => folded(entry).replaceAll(" ", "").includes(word)));
  return [0, 1, 2].flatMap((wantedRank) => found.filter((entry) => rank(entry) === wantedRank));
}

export const faceCount = ({ faces, recognised }) => faces + recognised;

export const mostSeenFirst = (people) => people.toSorted((a, b) => faceCount(b) - faceCount(a));

let fields = 0;

/**
 * A field that offers people as their name is typed, and calls `choose` with the name.
 * Enter takes the marked line: the person of just that name, else a new one if `allowNew`, else the closest.
 */
export function nameField({ label, placeholder = label, choose, allowNew = true, except = () => [], key = null }) {
  const list = element("ul.options", { id: `names-${++fields}`, role: "listbox", ariaLabel: "People", hidden: true });
  const input = element("input", {
    role: "combobox",
    ariaLabel: label,
    placeholder,
    maxLength: 255,
    autocomplete: "off",
    spellcheck: false,
  });
  Object.assign(input, {
    ariaAutoComplete: "list",
    ariaExpanded: "false",
    ariaKeyShortcuts: key,
    enterKeyHint: "done",
  });
  input.setAttribute("aria-controls", list.id);
  let names = [];
  let marked = 0;

  const close = () => {
    names = [];
    fill(list).hidden = true;
    input.ariaExpanded = "false";
    input.removeAttribute("aria-activedescendant");
  };
  const take = (name) => {
    input.value = name;
    close();
    choose?.(name);
  };
  const mark = (index) => {
    marked = (index + names.length) % names.length;
    names.forEach((_, at) => (list.children[at].ariaSelected = `${at === marked}`));
    input.setAttribute("aria-activedescendant", list.children[marked].id);
  };
  const line = (name, index, ...content) =>
    element("li", { id: `${list.id}-${index}`, role: "option", onclick: () => take(name) }, ...content);

  function offer() {
    const typed = input.value.trim().replace(/\s+/g, " ");
    if (!typed && allowNew) return close();
    const people = mostSeenFirst(gallery.people).filter(({ person }) => !except().includes(person));
    const found = search(people, typed).slice(0, OFFERED);
    const same = found.findIndex(({ person }) => person.toLowerCase() === typed.toLowerCase());
    const isNew = allowNew && same < 0;
    names = [...found.map(({ person }) => person), ...(isNew ? [typed] : [])];
    fill(
      list,
      found.map((entry, index) =>
        line(
          entry.person,
          index,
          facePicture(entry.cover),
          element("bdi", {}, entry.person),
          element("small", {}, count(faceCount(entry), "face")),
        ),
      ),
      isNew &&
        line(
          typed,
          found.length,
          element("span.plus", { ariaHidden: "true" }, "+"),
          element("bdi", {}, typed),
          element("small", {}, "new person"),
        ),
      !names.length &&
        element(
          "li.quiet",
          { role: "option", ariaDisabled: "true" },
          typed ? "Nobody has such a name" : "Nobody to choose",
        ),
    ).hidden = false;
    input.ariaExpanded = "true";
    const isKnown = found.length && folded(found[0]) === fold(typed);
    if (names.length) mark(isNew && !isKnown ? found.length : Math.max(same, 0));
    list.classList.toggle(
      "leftward",
      input.getBoundingClientRect().left + list.offsetWidth > document.documentElement.clientWidth,
    );
    list.scrollIntoView({ block: "nearest" });
  }

  input.oninput = input.onclick = offer;
  input.onblur = close;
  list.onpointerdown = list.onmousedown = (event) => event.preventDefault(); // The field keeps the focus.
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) names.length ? mark(marked + step) : offer();
    else if (event.key === "Escape" && !list.hidden) close();
    else if (event.key === "Enter" && names.length) take(names[marked]);
    else if (event.key === "Enter" && !input.form && input.value.trim()) offer();
    else return;
    event.preventDefault();
  };
  return { node: element("div.names", {}, input, list), input };
}
