// Everyone who has a name.

import { blank, count, element, heading } from "../dom.js";
import { pagedList, stop } from "../parts/list.js";
import { faceCount, mostSeenFirst, search } from "../parts/names.js";
import { facePicture } from "../parts/pictures.js";
import { go, link, remember } from "../router.js";
import { gallery } from "../state.js";
import { stage } from "./enrol.js";

const card = (entry) =>
  element(
    "li",
    {},
    stop(
      link(
        "a.person",
        "person",
        { name: entry.person },
        facePicture(entry.cover),
        element("b", { dir: "auto" }, entry.person),
        element("small", {}, count(faceCount(entry), "face")),
      ),
    ),
  );

function nobody() {
  const enrol = link("a.button", "enrol", {}, "Enrol someone");
  if (!gallery.status.counts.groups)
    return blank("people", "Nobody has a name yet", "Enrol a person from a few of their photos.", enrol);
  const text =
    "The scan has sorted the faces into groups. Name a group, and that person is found in your other photos.";
  return blank(
    "people",
    "Nobody has a name yet",
    text,
    link("a.button.primary", "unnamed", {}, "Name the groups"),
    enrol,
  );
}

export function peopleView({ wanted = "" }) {
  const filter = element("input", {
    type: "search",
    value: wanted,
    placeholder: "Find a name",
    ariaLabel: "Find a name",
    ariaKeyShortcuts: "/",
  });
  const total = element("span", { role: "status" });
  const list = pagedList({
    kind: "people",
    label: "People",
    pageSize: 90,
    load(offset, limit) {
      const found = search(mostSeenFirst(gallery.people), filter.value);
      return Object.assign(found.slice(offset, offset + limit), { total: found.length });
    },
    key: (entry) => entry.person,
    draw: card,
    whenEmpty: () =>
      gallery.people.length ? blank("search", "Nobody has such a name", "Try fewer letters.") : nobody(),
    onShown() {
      const everyone = count(gallery.people.length, "person", "people");
      total.textContent = filter.value.trim() ? `${list.total.toLocaleString("en")} of ${everyone}` : everyone;
      filter.hidden = !gallery.people.length;
    },
  });
  filter.oninput = () => {
    remember({ wanted: filter.value });
    list.restart();
  };
  return {
    node: element("section", {}, heading("People", total, filter, link("a.button", "enrol", {}, "Enrol")), list.node),
    refresh: list.refresh,
    takeFiles(files) {
      go("enrol");
      stage(files);
    },
  };
}
