// Zoom, search and hover. Names are only ever read and written as text, never as markup.
"use strict";
const MARGIN = 10, LETTER_WIDTH = 7;
const page = document.documentElement;
const header = document.getElementById("header");
const details = document.getElementById("details");

// In depth-first order, so starts never decrease and callers come before their callees.
const frames = Array.from(document.querySelectorAll("#frames > g"), (group) => {
  const [start, weight] = group.dataset.span.split(" ").map(Number);
  const [name, ...facts] = group.firstChild.textContent.split("\n");
  const rect = group.querySelector("rect"), label = group.querySelector("text");
  const y = Number(rect.getAttribute("y"));
  return { group, rect, label, name, facts, start, weight, end: start + weight, y };
});
const frameOf = new Map(frames.map((frame) => [frame.group, frame]));
let focused = frames[0];

function add(parent, tag, attributes, namespace = page.namespaceURI) {
  const element = parent.appendChild(document.createElementNS(namespace, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function fit(text, width) {
  const letters = Math.floor((width - 5) / LETTER_WIDTH);
  if (letters < 3) return "";
  return text.length <= letters ? text : text.slice(0, letters - 1) + "\u2026";
}

const searchBox = add(header, "foreignObject", { y: 5, width: 250, height: 26 });
const searchField = add(searchBox, "input", {
  id: "search", type: "search", placeholder: "Search (press /)", "aria-label": "Search",
  style: "width: 100%; box-sizing: border-box",
}, "http://www.w3.org/1999/xhtml");
const matched = add(header, "text", { id: "matched", y: 43, "text-anchor": "end" });

function draw() {
  const room = page.getBoundingClientRect().width - 2 * MARGIN;
  searchBox.setAttribute("x", MARGIN + room - 250);
  matched.setAttribute("x", MARGIN + room);
  for (const frame of frames) {
    const start = Math.max(frame.start, focused.start), end = Math.min(frame.end, focused.end);
    frame.group.style.display = start < end ? "" : "none";
    if (start >= end) continue;
    const x = MARGIN + (start - focused.start) / focused.weight * room;
    const width = (end - start) / focused.weight * room;
    frame.group.classList.toggle("above", frame.y > focused.y);
    frame.rect.setAttribute("x", x);
    frame.rect.setAttribute("width", width);
    const text = fit(frame.name, width);
    if (!text && !frame.label) continue;
    frame.label ??= add(frame.group, "text", { y: frame.y + 12 });
    frame.label.setAttribute("x", x + 3);
    frame.label.textContent = text;
  }
}

// Rust and C++ names are full of punctuation, so a query is plain text first and a pattern second.
function matcher(query) {
  const isPlain = (name) => name.includes(query);
  if (frames.some((frame) => isPlain(frame.name))) return isPlain;
  try {
    const pattern = new RegExp(query, "i");
    return (name) => pattern.test(name);
  } catch {
    return isPlain;
  }
}

function search() {
  const query = searchField.value, matches = matcher(query);
  let weight = 0, covered = 0;
  for (const frame of frames) {
    const isMatch = query !== "" && frame !== frames[0] && matches(frame.name);
    frame.group.classList.toggle("match", isMatch);
    if (isMatch && frame.start >= covered) {
      weight += frame.weight;
      covered = frame.end;
    }
  }
  matched.textContent = query && `Matched: ${(100 * weight / frames[0].weight).toFixed(1)}%`;
}

function describe(frame) {
  const text = frame ? [...frame.facts, frame.name].join("  |  ")
    : "Click a frame to zoom in; click a lower one or press Esc to zoom out.";
  details.textContent = fit(text, page.getBoundingClientRect().width - MARGIN);
}

function zoom(frame) {
  focused = frame;
  draw();
}

if (frames.length) {
  page.addEventListener("click", (event) => {
    const frame = frameOf.get(event.target.parentNode);
    if (frame) zoom(frame);
  });
  page.addEventListener("mouseover", (event) => describe(frameOf.get(event.target.parentNode)));
  searchField.addEventListener("input", search);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      searchField.value = "";
      search();
      zoom(frames[0]);
    } else if (event.key === "/" && event.target !== searchField) {
      event.preventDefault();
      searchField.focus({ preventScroll: true });
    }
  });
  addEventListener("resize", draw);
  addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));

  page.removeAttribute("viewBox");
  page.setAttribute("width", "100%");
  draw();
  describe();
  scrollTo(0, frames[0].y);
}
