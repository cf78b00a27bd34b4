// Questions that must be answered before going on.

import { button, element } from "../dom.js";
import { raiseNotices } from "./notices.js";

/** Shows a dialog, which leaves the page when it closes. */
export function openDialog(dialog) {
  document.body.append(dialog);
  dialog.addEventListener("close", () => {
    raiseNotices();
    dialog.remove();
  });
  dialog.showModal();
  raiseNotices();
}

/** Asks, then runs `act`. If that fails the dialog stays, with the cause; `act` may return false to stay too. */
export function ask({ title, body, verb, kind = "primary", act }) {
  const problem = element("p.problem", { role: "alert" });
  const agree = element(`button.${kind}`, {}, verb);
  const cancel = button("Cancel", () => dialog.close(), { autofocus: kind === "danger" });
  const form = element("form", {}, element("h2", {}, title), body, problem, element("div.row.end", {}, cancel, agree));
  const dialog = element("dialog.question", { ariaLabel: title }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      if ((await act()) !== false) dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    form.ariaBusy = null;
  };
  openDialog(dialog);
  return dialog;
}
