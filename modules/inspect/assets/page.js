"use strict";
// The page is complete without this script, which adds picking, finding and
// refreshing. It moves only nodes that the server escaped, and makes no markup.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
let picked = null;

// light marks a component, its edges and its neighbours.
function light(id) {
  for (const lit of all(".picked, .near")) lit.classList.remove("picked", "near");
  if (id === null) return;
  for (const mention of all(`[data-id="${id}"]`)) mention.classList.add("picked");
  for (const edge of all(`[data-from="${id}"], [data-to="${id}"]`)) {
    const other = edge.dataset.from === id ? edge.dataset.to : edge.dataset.from;
    for (const near of [edge, ...all(`.node[data-id="${other}"]`)]) near.classList.add("near");
  }
}

// pick shows a component's row of the table as a card.
function pick(id) {
  const row = id === null ? null : byId("c" + id);
  picked = row ? id : null;
  const facts = document.createElement("dl");
  const headings = all("#components thead th");
  for (const cell of row?.cells ?? []) {
    if (!cell.textContent.trim()) continue;
    facts.appendChild(document.createElement("dt")).append(headings[cell.cellIndex].textContent);
    facts.appendChild(document.createElement("dd")).append(...cell.cloneNode(true).childNodes);
  }
  byId("detail").replaceChildren(facts);
  byId("detail").hidden = !row;
  light(picked);
}

// reveal scrolls a node's own frame to it, and not the page.
function reveal(node) {
  if (!node) return;
  const frame = node.closest(".scroll");
  const at = node.getBoundingClientRect(), view = frame.getBoundingClientRect();
  if (at.top < view.top || at.bottom > view.bottom) frame.scrollTop += at.top - view.top - view.height / 2;
}

function find() {
  const wanted = byId("find").value.trim().toLowerCase();
  for (const row of all("[data-search]")) row.hidden = !row.dataset.search.toLowerCase().includes(wanted);
  for (const mention of all(".node, .bar [data-id], #order [data-id]")) {
    mention.classList.toggle("unmatched", byId("c" + mention.dataset.id).hidden);
  }
}

document.addEventListener("click", (event) => {
  const mention = event.target.closest("[data-id]");
  if (mention) {
    event.preventDefault();
    pick(mention.dataset.id);
    reveal(document.querySelector(".node.picked"));
  } else if (!event.target.closest("#detail")) {
    pick(null);
  }
});
document.addEventListener("keydown", (event) => event.key === "Escape" && pick(null));
document.addEventListener("mouseover", (event) => light(event.target.closest(".node")?.dataset.id ?? picked));
byId("find").addEventListener("input", () => {
  find();
  reveal(document.querySelector(".node:not(.unmatched)"));
});

// received holds each part as the server last sent it, before any marking.
const received = new Map(all("[data-part]").map((part) => [part.id, part.outerHTML]));

// replace swaps in a part that has changed, keeping the reader's place in it.
function replace(part) {
  if (received.get(part.id) === part.outerHTML) return false;
  received.set(part.id, part.outerHTML);
  const old = byId(part.id);
  const key = (element) => element.closest("section").id;
  const open = new Set(all("details[open]", old).map(key));
  const places = new Map(all(".scroll", old).map((frame) => [key(frame), [frame.scrollLeft, frame.scrollTop]]));
  old.replaceWith(part);
  for (const details of all("details", part)) details.open = open.has(key(details));
  for (const frame of all(".scroll", part)) frame.scrollTo(...(places.get(key(frame)) ?? [0, 0]));
  return true;
}

async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const parts = all("[data-part]", page);
    byId("gone").hidden = parts.length > 0;
    if (parts.length > 0) document.title = page.title;
    if (parts.map(replace).includes(true)) {
      find();
      pick(picked);
    }
  } catch {
    byId("gone").hidden = false;
  }
}

// Nothing is asked for while the tab is hidden or text is being selected.
async function follow() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (!document.hidden && getSelection().isCollapsed) await refresh();
  }
}

for (const section of ["graph", "order"]) {
  reveal(byId(section).querySelector(".building, .starting, .stopping, .closing, .failed"));
}
if ("live" in document.body.dataset) follow();
