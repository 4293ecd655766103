"use strict";
// All state lives in the address's fragment, so every view and every form has a link.
const PAGE = 150;
const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const byId = new Map(data.forms.map((form) => [form.id, form]));
const controls = $("#filters").elements;
const rows = $("tbody");
const versions = data.versions.map(([version]) => version);
const FILTERS = ["q", "vendor", "family", "target", "ptx", "wrong"];
let matches = [];
let columns = [];
let shownQuery = null;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function supports(form, target, version) {
  const { versions } = target;
  const index = versions.indexOf(version);
  return (data.limits[form.limits].ranges[target.name] || []).some(([first, last]) =>
    !version || (versions.indexOf(first) <= index && (!last || index <= versions.indexOf(last))));
}

function query(extra = {}) {
  const usual = (name) => name === "vendor" && controls.vendor.selectedIndex === 0;
  const value = (name) => name === "wrong" ? (controls.wrong.checked ? "1" : "") : usual(name) ? "" : controls[name].value;
  const entries = [...FILTERS.map((name) => [name, value(name)]), ...Object.entries(extra)];
  return new URLSearchParams(entries.filter(([, text]) => text)).toString();
}

function cell(form, target) {
  const ranges = data.limits[form.limits].ranges[target.name];
  if (!supports(form, target, controls.ptx.value)) return element("td", { ariaLabel: "no" }, "·");
  const [first, last] = [ranges[0][0], ranges.at(-1)[1]];
  if (!first) return element("td", { className: "yes", title: target.name }, "✓");
  const title = `${target.name}: PTX ${first}${last ? ` to ${last}` : " and later"}`;
  const removed = last && last !== target.versions.at(-1);
  if (controls.ptx.value) return element("td", { className: "yes", title }, "✓");
  return element("td", { className: removed ? "part" : "yes", title }, removed ? `≤${last}` : first);
}

function showMore() {
  for (const [label, form] of matches.slice(rows.children.length, rows.children.length + PAGE)) {
    const name = element("th", { scope: "row" }, element("a", { href: `#${query({ form: form.id })}` }, label));
    if (form.warnings.length) name.append(element("span", { className: "flag", title: form.warnings.join("; ") }, "LLVM"));
    rows.append(element("tr", {}, name, ...columns.map((target) => cell(form, target))));
  }
  $("#more").hidden = rows.children.length >= matches.length;
}

// A target or a family brings its vendor along. Choosing a vendor drops those of another.
function settleVendor(chosen) {
  const owners = {
    target: data.targets.find((target) => target.name === controls.target.value)?.vendor,
    family: data.forms.find((form) => form.family === controls.family.value)?.vendor,
  };
  if (chosen !== "vendor") controls.vendor.value = owners[chosen] || owners.target || owners.family || controls.vendor.value;
  for (const [name, owner] of Object.entries(owners)) if (owner !== controls.vendor.value) controls[name].value = "";
  controls.ptx.disabled = controls.vendor.value !== data.versioned_vendor;
  if (controls.ptx.disabled) controls.ptx.value = "";
}

function showMatrix() {
  const version = controls.ptx.value;
  const words = controls.q.value.toLowerCase().split(/\s+/).filter(Boolean);
  columns = data.targets.filter((target) => target.vendor === controls.vendor.value && (!version || target.versions.includes(version)));
  const chosen = columns.filter((target) => [target.name, ""].includes(controls.target.value));
  // As on the command line, a target alone means its newest version.
  const exists = (form) => !(version || controls.target.value)
    || chosen.some((target) => supports(form, target, version || target.versions.at(-1)));
  const own = data.forms.filter((form) => form.vendor === controls.vendor.value);
  const found = new Set(own.filter((form) => [form.family, ""].includes(controls.family.value)
    && words.every((word) => form.text.includes(word))
    && (!controls.wrong.checked || form.warnings.length)
    && exists(form)));
  // A range of sizes is one row, unless the search picks among them.
  const whole = new Set(data.ranges.filter((range) => range.forms.every((form) => found.has(form))));
  matches = [...found].filter((form) => !whole.has(form.range) || form === form.range.forms[0])
    .map((form) => [whole.has(form.range) ? form.range.name : form.id, form]);
  $("thead tr").replaceChildren(element("th", { scope: "col" }, "Form"), ...columns.map((target) =>
    element("th", { scope: "col", title: target.gpus.join(", ") }, element("span", {}, target.name))));
  $("#count").textContent = `${found.size.toLocaleString("en")} of ${own.length.toLocaleString("en")} forms`;
  $("#legend").textContent = (controls.ptx.disabled ? "A tick means that the target has the form." : version ? `A tick means that ptxas takes the form in PTX ${version}.`
    : "A cell gives the first PTX version with the form, or with ≤ the last.")
    + " Arrow keys move between forms, and Enter opens one.";
  $("#empty").hidden = matches.length > 0;
  rows.replaceChildren();
  showMore();
  $("main").scrollTop = 0;
  shownQuery = query();
}

function drawLayout([title, index]) {
  const layout = data.layouts[index];
  const figure = element("figure", {}, element("figcaption", {}, data.texts[title]));
  if (!layout) return figure;
  const [[height, width], [down, across, blocks]] = [layout.cell, layout.shown];
  const held = {};
  for (const [lane, ...start] of layout.lanes) {
    for (const [, register, bit, ...step] of layout.elements) {
      (held[start.map((value, axis) => value + step[axis])] ??= []).push({ lane, register, bit });
    }
  }
  const count = (length) => [...Array(length).keys()];
  const span = (index, size) => size > 1 ? `${index * size}-${index * size + size - 1}` : `${index}`;
  const box = (row, col, block) => {
    const places = held[[row * height, col * width, block]];
    if (!places) return element("span", {});
    const [{ lane, register, bit }] = places;
    const node = element("span", { className: "box", title: `lane ${lane}, register ${register}, from bit ${bit}` },
      places.map((place) => place.lane).join(), element("small", {}, ` r${register}${bit ? `+${bit}` : ""}`));
    node.style.background = data.colours[register % 8][(lane >> 2) % 2];
    node.dataset.lane = lane;
    return node;
  };
  const label = (text) => element("span", {}, text);
  const tiles = count(blocks).map((block) => {
    const grid = element("div", { className: "grid" }, label(blocks > 1 ? `block ${block}` : ""),
      ...count(across).map((col) => label(span(col, width))),
      ...count(down).flatMap((row) => [label(span(row, height)), ...count(across).map((col) => box(row, col, block))]));
    grid.style.gridTemplateColumns = `repeat(${across + 1}, max-content)`;
    return grid;
  });
  figure.append(...layout.notes.map((note) => element("div", { className: "soft" }, note)), element("div", { className: "tiles" }, ...tiles));
  return figure;
}

function showDetail(form) {
  const lines = (texts, className = "") => texts.map((text) => element("div", { className }, text));
  const code = (texts) => texts.map((text) => element("code", {}, text));
  const facts = [
    ["Sizes", form.range ? form.range.forms.map((each) => element("a", {
      className: "size", href: `#${query({ form: each.id })}`, ariaCurrent: each === form ? "true" : null,
    }, each.id.split(".").find((word, index) => word !== form.range.name.replace(/\{.*\}/, "*").split(".")[index]))) : []],
    ["Needs", lines([data.limits[form.limits].words])],
    ["Warning", lines(form.warnings, "part")],
    ["Operands", data.operands[form.operands].map(([name, text]) => element("div", {}, element("b", {}, name), `: ${text}`))],
    ["Example", code([form.example.join(" ").trim()])],
    ["LLVM", form.declarations.length ? code(form.declarations) : lines(["No intrinsic"])],
    ["Notes", lines(form.notes)],
    ["Layouts", [...lines(form.evidence), ...form.layouts.map(drawLayout)]],
    ["Defined in", lines([form.source])],
    ["Manual", lines([data.manuals[form.family]].filter(Boolean))],
  ];
  $("#title").textContent = form.id;
  $("dl").replaceChildren(...facts.flatMap(([label, nodes]) =>
    nodes.length ? [element("dt", {}, label), element("dd", {}, ...nodes)] : []));
  if (!$("#detail").open) $("#detail").showModal();
}

function followAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const name of FILTERS) {
    const control = controls[name];
    if (name === "wrong") control.checked = state.has(name);
    else control.value = state.get(name) || "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  settleVendor();
  if (query() !== shownQuery) showMatrix();
  const form = byId.get(state.get("form"));
  if (form) showDetail(form);
  else $("#detail").close();
}

function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20 }[event.key];
  const row = event.target.closest("tbody tr");
  if (!step || !(row || event.target === controls.q)) return;
  event.preventDefault();
  const index = (row ? row.sectionRowIndex : -1) + step;
  if (index >= rows.children.length) showMore();
  const next = rows.children[Math.min(index, rows.children.length - 1)];
  (next ? next.querySelector("a") : controls.q).focus();
}

for (const form of data.forms) {
  form.text = [form.id, ...form.intrinsics].join(" ").toLowerCase();
  for (const key of ["example", "declarations", "notes", "warnings", "evidence"]) form[key] = form[key].map((n) => data.texts[n]);
}
data.ranges = data.ranges.map(([name, ids]) => ({ name, forms: ids.map((id) => byId.get(id)) }));
for (const range of data.ranges) for (const form of range.forms) form.range = range;
for (const vendor of new Set(data.forms.map((form) => form.vendor))) controls.vendor.add(new Option(vendor));
for (const family of new Set(data.forms.map((form) => form.family))) controls.family.add(new Option(family));
for (const { name, gpus } of data.targets) {
  controls.target.add(new Option(gpus.length ? `${name} (${gpus.slice(0, 2).join(", ")})` : name, name));
}
for (const [version, cuda] of data.versions.slice().reverse()) {
  controls.ptx.add(new Option(cuda ? `${version} (CUDA ${cuda})` : version, version));
}

const remember = () => history.replaceState(null, "", `#${query()}`);
$("#filters").addEventListener("input", ({ target }) => { settleVendor(target.name); remember(); showMatrix(); });
$("#filters").addEventListener("submit", (event) => event.preventDefault());
$("dl").addEventListener("mouseover", ({ target }) => {
  const lane = target.closest(".box")?.dataset.lane;
  for (const box of document.querySelectorAll(".box")) box.classList.toggle("lit", box.dataset.lane === lane);
});
$("#more").addEventListener("click", showMore);
$("#detail").addEventListener("close", () => { if (!$("#detail").open) remember(); });
new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore()).observe($("#more"));
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== controls.q && !$("#detail").open) {
    event.preventDefault();
    controls.q.focus();
  }
  moveFocus(event);
});
if (!location.hash) {
  controls.target.value = data.start.target;
  controls.ptx.value = data.start.ptx;
  if (query()) remember();
}
followAddress();
