// Small helpers for the page's elements and words.

export const byId = (id) => document.getElementById(id);

/** A new element, from "tag.class.class". Strings among the children become text, never markup. */
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  return fill(made, ...children);
}

/** Replaces an element's children, leaving out those that are null or false. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(2).filter(Boolean));
  return parent;
}

export function icon(name) {
  const [drawing, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#icon-${name}`);
  drawing.setAttribute("aria-hidden", "true");
  drawing.append(use);
  return drawing;
}

/** `key` is shown on the button, and presses it: see `pressShortcut`. */
export function button(label, onclick, { kind = "plain", key, ...properties } = {}) {
  const made = element(`button.${kind}`, { type: "button", onclick, ...properties }, label);
  if (key) {
    made.ariaKeyShortcuts = key;
    made.append(element("kbd", { ariaHidden: "true" }, key === "Escape" ? "Esc" : key));
  }
  return made;
}

export const iconButton = (name, label, onclick) =>
  button(icon(name), onclick, { kind: "round", ariaLabel: label, title: label });

/** Presses the visible button, or enters the field, that a single key stands for. */
export function pressShortcut(event) {
  if (event.target.matches?.("input:not([type=checkbox], [type=file], [type=range])")) return;
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const target = [...topLayer().querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.ariaKeyShortcuts.toLowerCase() === event.key?.toLowerCase() && each.checkVisibility(),
  );
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
}

/** The part of the page that can be used now. */
export const topLayer = () => [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;

export const heading = (title, lead, ...actions) =>
  element(
    "div.heading",
    {},
    element("div", {}, element("h1", { tabIndex: -1 }, title), lead && element("p.quiet", {}, lead)),
    element("div.row", {}, ...actions),
  );

/** What a view shows when it has nothing to list: why, and the way on. */
export const blank = (picture, title, text, ...actions) =>
  element(
    "div.blank",
    {},
    icon(picture),
    element("h2", {}, title),
    element("p", {}, text),
    element("div.row", {}, ...actions),
  );

export const code = (text) => element("code", {}, text);

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export const sentence = (clause) => `${clause[0].toUpperCase()}${clause.slice(1)}${/[.?]$/.test(clause) ? "" : "."}`;

export const fileName = (path) => path.split(/[\\/]/).at(-1);
