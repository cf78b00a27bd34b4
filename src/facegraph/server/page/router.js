// Moving between views. A view's options are kept out of its address, so no name reaches the browser's history.

import { element } from "./dom.js";

export const place = () => ({ view: location.hash.slice(1), options: history.state ?? {} });

export function go(view, options = {}, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](options, "", `#${view}`);
  dispatchEvent(new Event("moved"));
}

/** Keeps a view's options for Back and for a reload, without showing it afresh. */
export const remember = (options) => history.replaceState({ ...history.state, ...options }, "");

export function link(selector, view, options, ...children) {
  const onclick = (event) => {
    event.preventDefault();
    go(view, options);
  };
  return element(selector, { href: `#${view}`, onclick }, ...children);
}
