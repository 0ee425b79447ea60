// Builds elements. Strings only ever become text nodes or attribute values, never markup.
// The scripts are plain ones that share their top-level names, so a page can also inline them.
"use strict";

/**
 * h("a.button.primary", { href, onclick, style: { width: "5%" } }, "text", child, [more]).
 * The attributes may be left out. Children and attributes that are null or false are skipped.
 */
function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name || "div");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") {
      for (const [key, each] of Object.entries(value)) element.style.setProperty(key, each);
    } else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return setChildren(element, rest);
}

/** Replaces an element's children, which are given as to `h`. */
function setChildren(element, ...children) {
  const kept = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...kept);
  return element;
}

/** A status or an outcome. Each has a sign of its own, so colour is never the only cue. */
function chip(kind, text = kind) {
  return h("span.chip", { "data-kind": kind }, text);
}

function emptyState(title, ...more) {
  return h("div.empty", h("h2", title), more);
}

function errorState(message, ...more) {
  return h("div.error", { role: "alert" }, h("span", message), more);
}

/** The colour of the nth run, model or series. */
function seriesColour(n) {
  return `var(--series-${(n % 8) + 1})`;
}

const withCommas = (n) => n.toLocaleString("en");

function counted(n, noun) {
  return `${withCommas(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** Whether a key press belongs to a field or to the browser, and so is no shortcut of the page. */
function isTyping(event) {
  const field = "textarea, select, input:not([type=checkbox], [type=radio])";
  return event.ctrlKey || event.metaKey || event.altKey || Boolean(event.target.closest?.(field));
}
