// A list of any length: it loads as it is scrolled, and a refresh touches only the items that changed.

import { button, element, fill } from "../dom.js";

const LARGEST_REQUEST = 1000;
const STOP = "[data-stop]";

/**
 * `load(offset, limit)` resolves to items with a `total`. `draw(item)` makes an <li>, whose child marked
 * `data-stop` is where arrow keys land. `whenEmpty()` makes what stands in for an empty list.
 */
export function pagedList({ kind, label, pageSize, load, key, draw, whenEmpty, onShown }) {
  const list = element(`ul.${kind}`, { ariaLabel: label, onkeydown: (event) => moveByArrows(list, event) });
  const footer = element("div.footer");
  const more = button("Show more", () => self.extend());
  const self = { node: element("div", {}, list, footer), items: [], total: 0 };
  let drawn = new Map();
  let turn = Promise.resolve();

  const inTurn = (work) =>
    (turn = turn.then(work).catch((error) => {
      fill(
        footer,
        element("p.problem", { role: "alert" }, error.message),
        button("Try again", () => self.refresh()),
      );
    }));

  async function fetchRange(start, end) {
    const items = [];
    for (let offset = start; offset < end; offset += LARGEST_REQUEST) {
      const page = await load(offset, Math.min(end - offset, LARGEST_REQUEST));
      items.push(...page);
      self.total = page.total;
      if (page.length < LARGEST_REQUEST) break;
    }
    return items;
  }

  function show(items) {
    const focused = [...drawn].findIndex(([, { node }]) => node.contains(document.activeElement));
    const focusedKey = [...drawn.keys()][focused];
    const before = drawn;
    drawn = new Map();
    for (const item of items) {
      const [old, looks] = [before.get(key(item)), JSON.stringify(item)];
      const isBeingTypedIn = old?.node.querySelector("input[role=combobox]")?.value;
      drawn.set(key(item), old && (old.looks === looks || isBeingTypedIn) ? old : { item, looks, node: draw(item) });
    }
    const nodes = [...drawn.values()].map(({ node }) => node);
    const kept = new Set(nodes);
    const active = document.activeElement;
    for (const node of [...list.children]) if (!kept.has(node)) node.remove();
    let next = list.firstChild;
    for (const node of nodes) {
      if (node === next) next = node.nextSibling;
      else list.insertBefore(node, next);
    }
    if (focused >= 0 && document.activeElement !== active) {
      const heir = drawn.get(focusedKey)?.node ?? nodes[Math.min(focused, nodes.length - 1)];
      (active.isConnected ? active : heir?.querySelector(active.matches(STOP) ? STOP : "a, button"))?.focus({
        preventScroll: true,
      });
    }
    self.items = [...drawn.values()].map(({ item }) => item);
    fill(footer, nodes.length ? nodes.length < self.total && more : whenEmpty());
    nearEnd.disconnect();
    if (more.isConnected) nearEnd.observe(more);
    onShown?.();
  }

  const nearEnd = new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && self.extend(), {
    rootMargin: "600px",
  });
  let isWaiting = false;

  self.extend = () =>
    inTurn(async () => show([...self.items, ...(await fetchRange(self.items.length, self.items.length + pageSize))]));
  self.restart = () => inTurn(async () => show(await fetchRange(0, pageSize)));
  self.refresh = () => {
    if (isWaiting) return turn;
    isWaiting = true;
    return inTurn(async () => {
      isWaiting = false;
      show(await fetchRange(0, Math.max(self.items.length, pageSize)));
    });
  };
  self.nodeOf = (item) => drawn.get(key(item))?.node;
  return self;
}

/** Marks where the arrow keys land in an item. */
export function stop(node) {
  node.dataset.stop = "";
  return node;
}

function moveByArrows(list, event) {
  if (!event.target.matches(STOP) || event.target.matches("input") || event.altKey) return;
  const stops = [...list.querySelectorAll(STOP)];
  const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  stops[stops.indexOf(event.target) + step]?.focus();
}
