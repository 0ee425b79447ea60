// The URL is the whole state: it names a view, which is drawn from the data at /api/VIEW.
"use strict";

const POLL_MS = 2000;
const VIEWS = {
  runs: runsView,
  items: itemsView,
  item: itemView,
  label: labelView,
  review: reviewView,
};
const main = document.querySelector("main");
const trouble = document.querySelector("#trouble");

/** What is on the screen. A view is { title, content, keys, live }. */
let shown = {};
let loads = 0;
let pollTimer;

function params() {
  return new URLSearchParams(location.search);
}

/** This URL with some parameters changed. A list repeats one; null, false or "" drops it. */
function urlWith(changes, base = params()) {
  for (const [name, value] of Object.entries(changes)) {
    base.delete(name);
    for (const each of [value].flat()) if (each) base.append(name, each === true ? 1 : each);
  }
  const query = base.toString().replaceAll("%2C", ",");
  return query ? `/?${query}` : "/";
}

function urlOf(values) {
  return urlWith(values, new URLSearchParams());
}

async function go(url, { replace = false } = {}) {
  history.replaceState({ scroll: scrollY }, "");
  history[replace ? "replaceState" : "pushState"](null, "", url);
  await load();
  if (!replace) scrollTo(0, 0);
}

function viewName() {
  const given = params();
  if (given.has("label")) return "label";
  if (given.has("review")) return "review";
  if (!given.has("runs")) return "runs";
  return given.has("item") ? "item" : "items";
}

/** A poll redraws only if the data has changed, and leaves the page as it is if it fails. */
async function load({ poll = false } = {}) {
  const [turn, name] = [++loads, viewName()];
  clearTimeout(pollTimer);
  if (!poll) main.setAttribute("aria-busy", "true");
  try {
    const waits = poll && (document.hidden || isChoosing());
    const data = waits ? null : await api(`/api/${name}${location.search}`);
    if (turn !== loads) return;
    const text = JSON.stringify(data);
    trouble.hidden = true;
    if (data && !(poll && text === shown.text)) draw(name, () => ({ ...VIEWS[name](data), text }));
  } catch (error) {
    if (turn !== loads) return;
    if (poll) showError(error);
    else draw(name, () => ({ title: "Error", content: failedView(error) }));
  }
  main.removeAttribute("aria-busy");
  if (shown.live) pollTimer = setTimeout(() => load({ poll: true }), POLL_MS);
}

/** Redrawing would close a list that someone has open. */
function isChoosing() {
  return main.querySelector(CSS.supports("selector(:open)") ? "select:open" : "select:focus");
}

function draw(name, makeView) {
  const focused = document.activeElement?.id;
  ZoomPicture.fitKey = name === "label" ? null : "0"; // There 0 is a label.
  shown = makeView();
  document.title = `${shown.title} · Snellen`;
  drawTabs(name);
  setChildren(main, shown.content);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function drawTabs(name) {
  const given = params();
  const runs = given.get("runs") ?? given.get("label") ?? given.get("review");
  const tab = (text, href, current) => h("a", { href, "aria-current": current && "page" }, text);
  setChildren(
    document.querySelector("nav"),
    tab("Runs", urlOf({ picked: runs }), name === "runs"),
    runs &&
      tab(
        "Items",
        given.has("runs") ? urlWith({ item: null }) : urlOf({ runs }),
        name.startsWith("item"),
      ),
    runs && tab("Review", urlOf({ review: runs }), name === "review"),
    name === "label" && tab("Label", urlOf({ label: runs }), true),
  );
}

function failedView(error) {
  return emptyState(
    "This view can't be shown",
    errorState(error.message),
    h(
      "div.row",
      h("button", { onclick: () => load() }, "Try again"),
      h("a.button", { href: "/" }, "All runs"),
    ),
  );
}

/** The previous and next links, and their keys. A URL is false where there is no such page. */
function arrows(back, on, noun) {
  const link = (href, label, sign) =>
    h("a.button", { href, "aria-label": label, title: `${label} (${sign})` }, sign);
  return {
    keys: { ArrowLeft: () => back && go(back), ArrowRight: () => on && go(on) },
    links: () => [link(back, `Previous ${noun}`, "←"), link(on, `Next ${noun}`, "→")],
  };
}

function showError(error) {
  setChildren(trouble, errorState(error.message)).hidden = false;
}

/** Writes to the store, and says so if that fails. */
async function save(path, body) {
  main.setAttribute("aria-busy", "true");
  try {
    await api(path, body);
    return true;
  } catch (error) {
    main.removeAttribute("aria-busy");
    showError(new Error(`Not saved: ${error.message}`));
    return false;
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
});

document.addEventListener("keydown", (event) => {
  const action = shown.keys?.[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action || isTyping(event)) return;
  event.preventDefault();
  // A key must never act on an item that the user hasn't seen yet.
  if (!main.hasAttribute("aria-busy")) action(event);
});

history.scrollRestoration = "manual";
addEventListener("popstate", async (event) => {
  await load();
  scrollTo(0, event.state?.scroll ?? 0);
});
load();
