// How a change went, said where it is seen however far the page has scrolled. A failure stays until dismissed.

import { byId, element, fill, iconButton, topLayer } from "../dom.js";

const SHOWN_MILLISECONDS = 12_000;
const notices = byId("notices");

function post(kind, text, action) {
  const notice = element(`div.notice.${kind}`, { role: kind === "failed" ? "alert" : null });
  fill(
    notice,
    element("p", {}, text),
    action,
    iconButton("close", "Dismiss", () => notice.remove()),
  );
  for (const old of [...notices.children]) {
    if (old.matches(".done") || old.firstChild.textContent === text) old.remove();
  }
  raiseNotices();
  notices.append(notice);
  return notice;
}

export function notify(text, action) {
  const notice = post("done", text, action);
  setTimeout(() => notice.remove(), SHOWN_MILLISECONDS);
}

/** Stays until it is dismissed. */
export const warn = (text) => post("warning", text);

export function complain(error) {
  if (error.status !== 401) post("failed", error.message ?? error); // 401 shows the login.
}

/** Nothing outside an open dialog can be read or pressed. */
export function raiseNotices() {
  if (notices.parentNode !== topLayer()) topLayer().append(notices);
}
