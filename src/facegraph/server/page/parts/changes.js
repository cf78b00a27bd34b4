// The three things that the user can say about faces or groups. Each resolves to null if it was refused.

import { count } from "../dom.js";
import { change } from "../state.js";

export const name = (person, id) =>
  change("name", { name: person, id }, (answer) => `${count(answer.faces, "face")} named ${answer.person}.`);

export const reject = (person, id) =>
  change("reject", { name: person, id }, (answer) => `${count(answer.faces, "face")} marked as not ${person}.`);

export const hide = (id) => change("hide", { id }, (answer) => `${count(answer.faces, "face")} hidden.`);
