// What the page knows of the gallery, kept up to date whoever changes it.

import { call } from "./api.js";
import { button } from "./dom.js";
import { complain, notify } from "./parts/notices.js";

// While a scan runs the gallery changes all the time, and lists would never hold still.
const CALM_MILLISECONDS = 4000;

/** Fires "status" at each look at the server, and "changed" when the gallery has changed. */
export const gallery = Object.assign(new EventTarget(), { status: null, people: [] });

let shown = { looks: null, at: 0 };
let asking = Promise.resolve();
let changes = Promise.resolve();

/** Asks the server how things stand. `urgent` shows a change at once, even during a scan. */
export function look({ urgent = true } = {}) {
  const next = asking.then(async () => {
    const status = await call("GET", "status");
    const mayWait = !urgent && status.scan.running && Date.now() - shown.at < CALM_MILLISECONDS;
    const looks = `${status.revision} ${status.model} ${status.scan.running}`;
    const changed = looks !== shown.looks && !mayWait;
    if (changed) {
      gallery.people = await call("GET", "people", { details: true });
      shown = { looks, at: Date.now() };
    }
    gallery.status = status;
    gallery.dispatchEvent(new Event("status"));
    if (changed) gallery.dispatchEvent(new Event("changed"));
  });
  asking = next.catch(() => {});
  return next;
}

/** After a login, which may be to another gallery on the same port. */
export const startAfresh = () => (shown = { looks: null, at: 0 });

export const personCalled = (name) => gallery.people.find(({ person }) => person === name);

/** Sends a change, after those before it. Rejects if it is refused. */
export function send(method, path, query) {
  const sent = changes.then(() => call(method, path, query));
  changes = sent.catch(() => {});
  return sent;
}

/** Makes a change that can be undone, and says how it went. Resolves to the answer, or to null if it failed. */
export async function change(path, query, describe) {
  try {
    const answer = await send("POST", path, query);
    notify(describe(answer), button("Undo", undo, { key: "U" }));
    return answer;
  } catch (error) {
    complain(error);
    return null;
  } finally {
    await look().catch(() => {});
  }
}

export async function undo() {
  try {
    const { undone } = await send("POST", "undo");
    notify(undone ? `Undone: ${undone}.` : "There is nothing to undo.");
    await look();
  } catch (error) {
    complain(error);
  }
}
