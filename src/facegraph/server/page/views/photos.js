// All the photos, or those of some people together.

import { blank, count, element, fill, heading, iconButton } from "../dom.js";
import { nameField } from "../parts/names.js";
import { photoGrid } from "../parts/photos.js";
import { facePicture } from "../parts/pictures.js";
import { remember } from "../router.js";
import { gallery, personCalled } from "../state.js";
import { nothingScanned } from "./library.js";

export function photosView({ names = [], any = false, suggested = false, oldest = false }) {
  const wanted = { names, any, suggested, oldest };
  const [total, chips] = [
    element("span", { role: "status" }),
    element("ul.chips", { ariaLabel: "People searched for" }),
  ];

  function noMatch() {
    if (!gallery.status.counts.photos) {
      return gallery.status.scan.running
        ? blank("photos", "Reading your photos", "They appear here as the scan goes on.")
        : nothingScanned();
    }
    return blank(
      "search",
      "No such photos",
      wanted.names.length > 1 && !wanted.any
        ? "No photo shows all of these people."
        : "Nobody you chose is in a scanned photo.",
    );
  }

  const query = () => ({
    name: wanted.names,
    any: wanted.any,
    suggested: wanted.suggested,
    newest_first: !wanted.oldest,
  });
  const grid = photoGrid(query, noMatch, () => (total.textContent = count(grid.total, "photo")));
  const field = nameField({
    label: "Add a person to the search",
    placeholder: "Search by person…",
    allowNew: false,
    key: "/",
    except: () => wanted.names,
    choose(name) {
      field.input.value = "";
      update({ names: [...wanted.names, name] });
    },
  });
  const option = (label, key) =>
    element(
      "label.check",
      {},
      element("input", {
        type: "checkbox",
        checked: wanted[key],
        onchange: ({ target }) => update({ [key]: target.checked }),
      }),
      label,
    );
  const [anyOf, withSuggested] = [option("Any of them", "any"), option("With suggestions", "suggested")];
  const bar = element("div.row.search", {}, field.node, chips, anyOf, withSuggested, option("Oldest first", "oldest"));

  function chip(name) {
    const remove = () => {
      update({ names: wanted.names.filter((other) => other !== name) });
      field.input.focus();
    };
    return element(
      "li",
      {},
      facePicture(personCalled(name)?.cover),
      element("bdi", {}, name),
      iconButton("close", `Remove ${name}`, remove),
    );
  }

  function showSearch() {
    bar.hidden = !gallery.status.counts.photos;
    field.node.hidden = !gallery.people.length;
    anyOf.hidden = wanted.names.length < 2;
    withSuggested.hidden = !wanted.names.length;
    if (chips.textContent !== wanted.names.join("")) fill(chips, wanted.names.map(chip));
  }

  function update(changes) {
    remember(Object.assign(wanted, changes));
    showSearch();
    grid.restart();
  }

  return {
    node: element("section", {}, heading("Photos", total), bar, grid.node),
    refresh() {
      wanted.names = wanted.names.filter(personCalled);
      showSearch();
      grid.refresh();
    },
  };
}
