// Links between the parts of one view.

import { element } from "../dom.js";
import { link } from "../router.js";

/** Each tab is { label, number?, view, options?, current }. */
export const tabs = (...entries) =>
  element(
    "nav.tabs",
    { ariaLabel: "Parts of this view" },
    entries.filter(Boolean).map(({ label, number, view, options = {}, current }) =>
      Object.assign(
        link("a", view, options, label, number > 0 && element("small", {}, ` ${number.toLocaleString("en")}`)),
        {
          ariaCurrent: current ? "true" : null,
        },
      ),
    ),
  );
