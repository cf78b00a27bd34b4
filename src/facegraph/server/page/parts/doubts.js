// An enrolled face that may be a mistake, with the way to take it out again.

import { button, element, fill } from "../dom.js";
import { look, send } from "../state.js";
import { complain } from "./notices.js";

/** `subject` is what the sentence is about, such as the photo's name. */
export function doubtAbout(subject, person, { face, reason }) {
  async function takeOut() {
    try {
      await send("DELETE", "faces", { name: person, id: face });
      fill(node, `${subject} was taken out again.`);
      await look();
    } catch (error) {
      complain(error);
    }
  }
  const node = element(
    "span.doubt",
    {},
    `${subject} is enrolled, but ${reason}. `,
    button("Take it out", takeOut, { kind: "plain.small" }),
  );
  return node;
}
