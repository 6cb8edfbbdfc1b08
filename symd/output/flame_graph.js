// Zoom, search, hover, folds and the inverted graph.
// Names are only ever read and written as text, never as markup.
"use strict";
const MARGIN = 10, HEADER_HEIGHT = 94, ROW_HEIGHT = 17, LETTER_WIDTH = 7, SHORTEST_CUT = 6;
const HTML = "http://www.w3.org/1999/xhtml";
const page = document.documentElement;
const header = document.getElementById("header");
const details = document.getElementById("details");
const frameOf = new WeakMap();

function add(parent, tag, attributes, namespace = page.namespaceURI) {
  const element = parent.appendChild(document.createElementNS(namespace, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// A name without its generic arguments and parameters; <A as B>::f keeps its brackets.
function withoutArguments(name) {
  let plain = "";
  for (let at = 0; at < name.length; at++) {
    const open = name[at], close = { "<": ">", "(": ")" }[open];
    const isArguments = close && /(\w|[}\u0080-\uffff]|::)$/.test(plain.slice(-2)) &&
      !plain.endsWith("operator") && !name.startsWith("<impl ", at) &&
      !(open === "(" && plain.endsWith("::"));
    if (!isArguments) {
      plain += open;
      continue;
    }
    let end = at, depth = 0;
    do depth += (name[end] === open) - (name[end] === close && name[end - 1] !== "-");
    while (depth && ++end < name.length);
    if (depth) return plain + name.slice(at);
    if (plain.endsWith("::")) plain = plain.slice(0, -2);
    at = end;
  }
  return plain;
}

// The end of a name says most, so its arguments go first, then its modules, trait and type.
function labelOf(frame, width) {
  const letters = Math.floor((width - 5) / LETTER_WIDTH);
  if (letters < 3) return "";
  if (frame.name.length <= letters) return frame.name;
  if (frame.group.classList.contains("folded")) {
    const start = frame.name.split(/[,:\]]/)[0];
    return start.length < letters ? start + "]" : "[\u2026]";
  }
  let label = frame.plain ??= withoutArguments(frame.name);
  for (let before; label.length > letters && label !== before;) {
    before = label;
    label = label.replace(/\b\w+::(?!\{)/, "");
  }
  const brief = label.replace(/^<(?:. as (\w+)|(.*) as \w+)>::/, "$1$2::");
  if (label.length > letters && brief.length <= letters) return brief;
  if (label.length > letters) label = label.replace(/^[<[(&*].*[>\])]::/, "");
  if (label.length <= letters) return label;
  return letters < SHORTEST_CUT ? "" : "\u2026" + label.slice(1 - letters);
}

// A folded frame lists what it hides, or has the number of an earlier list in its graph.
function readHidden(desc) {
  if (desc.dataset.as) return graph.runs[desc.dataset.as];
  graph.runs.push(desc.textContent.split("\n"));
  return graph.runs.at(-1);
}

function readFrame(group) {
  const [start, weight, depth] = group.dataset.span.split(" ").map(Number);
  const [name, ...facts] = group.firstChild.textContent.split("\n");
  const desc = group.querySelector("desc");
  const frame = {
    group, name, facts, start, weight, depth, end: start + weight,
    rect: group.querySelector("rect") ?? add(group, "rect", { height: ROW_HEIGHT - 1 }),
    label: group.querySelector("text"),
    hides: desc && readHidden(desc),
  };
  frameOf.set(group, frame);
  return frame;
}

// Frames are in depth-first order, so starts never decrease and callers come before callees.
const graphs = Array.from(document.querySelectorAll(".graph"), (group) => ({
  group, runs: [], isInverted: group.classList.contains("inverted"),
  note: document.getElementById(group.id + "-note"),
}));
let graph, focused;

function layOut() {
  const rows = 1 + graph.frames.reduce((most, frame) => Math.max(most, frame.depth), 0);
  const height = Math.max(HEADER_HEIGHT + rows * ROW_HEIGHT + MARGIN, innerHeight - 4);
  page.setAttribute("height", height);
  for (const frame of graph.frames) {
    frame.y = graph.isInverted ? HEADER_HEIGHT + frame.depth * ROW_HEIGHT
      : height - MARGIN - (frame.depth + 1) * ROW_HEIGHT;
    frame.rect.setAttribute("y", frame.y);
  }
  draw();
}

function draw() {
  const room = page.getBoundingClientRect().width - 2 * MARGIN;
  controls.setAttribute("x", MARGIN + room - controls.getAttribute("width"));
  matched.setAttribute("x", MARGIN + room);
  for (const frame of graph.frames) {
    const start = Math.max(frame.start, focused.start), end = Math.min(frame.end, focused.end);
    frame.group.style.display = start < end ? "" : "none";
    if (start >= end) continue;
    const x = MARGIN + (start - focused.start) / focused.weight * room;
    const width = (end - start) / focused.weight * room;
    frame.group.classList.toggle("above", frame.depth < focused.depth);
    frame.rect.setAttribute("x", x);
    frame.rect.setAttribute("width", width);
    const text = labelOf(frame, width);
    if (!text && !frame.label) continue;
    frame.label ??= add(frame.group, "text", {});
    frame.label.setAttribute("x", x + 3);
    frame.label.setAttribute("y", frame.y + 12);
    frame.label.textContent = text;
  }
}

function show(chosen) {
  for (const each of graphs) {
    for (const element of [each.group, each.note]) {
      element.setAttribute("display", each === chosen ? "inline" : "none");
    }
  }
  graph = chosen;
  graph.frames ??= Array.from(graph.group.children, readFrame);
  focused = graph.frames[0];
  layOut();
  search();
  scrollTo(0, graph.isInverted ? 0 : focused.y);
}

// The folded frame stays where it is, to close them again, and what it hid goes on top of it.
function toggleFold(fold) {
  const { frames } = graph, first = frames.indexOf(fold) + 1, count = fold.hides.length;
  const screenY = fold.y - scrollY;
  if (fold.isOpen) frames.splice(first, count).forEach((frame) => frame.group.remove());
  for (let i = first; i < frames.length && frames[i].depth > fold.depth; i++) {
    frames[i].depth += fold.isOpen ? -count : count;
  }
  if (!fold.isOpen) {
    const names = graph.isInverted ? fold.hides.slice().reverse() : fold.hides;
    frames.splice(first, 0, ...names.map((name, i) => {
      const span = [fold.start, fold.weight, fold.depth + 1 + i].join(" ");
      const group = add(graph.group, "g", { class: "hidden", "data-span": span });
      add(group, "title", {}).textContent = [name, ...fold.facts].join("\n");
      return readFrame(group);
    }));
  }
  fold.isOpen = !fold.isOpen;
  if (!frames.includes(focused)) focused = fold;
  layOut();
  search();
  scrollTo(0, fold.y - screenY);
}

// Rust and C++ names are full of punctuation, so a query is plain text first and a pattern second.
// Arguments name other types and functions, so they count only if they are asked for.
function matcher(query) {
  const spell = inGenerics.checked || query.includes("<") ? (name) => name : withoutArguments;
  const spellings = new Map();
  const matching = (test) => (frame) => (frame.hides ?? [frame.name]).some((name) => {
    if (!spellings.has(name)) spellings.set(name, spell(name));
    return test(spellings.get(name));
  });
  const isPlain = matching((name) => name.includes(query));
  if (graph.frames.some(isPlain)) return isPlain;
  try {
    const pattern = new RegExp(query, "i");
    return matching((name) => pattern.test(name));
  } catch {
    return isPlain;
  }
}

function search() {
  const query = searchField.value, matches = query && matcher(query), [root] = graph.frames;
  let weight = 0, covered = 0;
  for (const frame of graph.frames) {
    const isMatch = query !== "" && frame !== root && !frame.isOpen && matches(frame);
    frame.group.classList.toggle("match", isMatch);
    if (isMatch && frame.start >= covered) {
      weight += frame.weight;
      covered = frame.end;
    }
  }
  matched.textContent = query && `Matched: ${(100 * weight / root.weight).toFixed(1)}%`;
}

function describe(frame) {
  const text = frame ? [...frame.facts, frame.name].join("  |  ")
    : "Click a frame to zoom in, or a folded one to open it. Esc zooms out.";
  const letters = Math.floor(page.getBoundingClientRect().width / LETTER_WIDTH) - 2;
  details.textContent = text.length <= letters ? text : text.slice(0, letters) + "\u2026";
}

const controls = add(header, "foreignObject", { y: 5, width: 470, height: 26 });
const controlRow = add(controls, "div", {
  style: "display: flex; justify-content: end; align-items: center; gap: 10px;" +
    "font: 12px sans-serif; white-space: nowrap",
}, HTML);

function addCheckbox(id, words) {
  const label = add(controlRow, "label", {}, HTML);
  const box = add(label, "input", { id, type: "checkbox", style: "vertical-align: -2px" }, HTML);
  label.append(words);
  return box;
}

const inverted = graphs.length > 1 && addCheckbox("invert", "Inverted");
const searchField = add(controlRow, "input", {
  id: "search", type: "search", placeholder: "Search (press /)", "aria-label": "Search",
  style: "width: 220px",
}, HTML);
const inGenerics = addCheckbox("generics", "also in generics");
const matched = add(header, "text", { id: "matched", y: 43, "text-anchor": "end" });

if (graphs[0].group.children.length) {
  page.addEventListener("click", (event) => {
    const frame = frameOf.get(event.target.parentNode);
    if (frame?.hides) {
      toggleFold(frame);
    } else if (frame) {
      focused = frame;
      draw();
    }
  });
  page.addEventListener("mouseover", (event) => describe(frameOf.get(event.target.parentNode)));
  searchField.addEventListener("input", search);
  inGenerics.addEventListener("change", search);
  if (inverted) {
    inverted.checked = graphs[0].isInverted;
    inverted.addEventListener("change", () => show(graphs.find((each) => each !== graph)));
  }
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      searchField.value = "";
      search();
      focused = graph.frames[0];
      draw();
    } else if (event.key === "/" && event.target !== searchField) {
      event.preventDefault();
      searchField.focus({ preventScroll: true });
    }
  });
  addEventListener("resize", layOut);
  addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));

  page.removeAttribute("viewBox");
  page.setAttribute("width", "100%");
  show(graphs[0]);
  describe();
}
