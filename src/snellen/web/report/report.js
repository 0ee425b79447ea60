// The report's item browser and its buttons that save figures. Needs dom.js and item.js.
"use strict";

const TILES_A_PAGE = 15;
const PNG_SCALE = 300 / 72;
/** A PNG's pHYs chunk for 300 dpi, with its checksum. It follows the 33 bytes of the header. */
const PNG_DPI = Uint8Array.from("00000009 70485973 00002e23 00002e23 01 78a53f76".match(/\w\w/g), (hex) => parseInt(hex, 16));

async function saveFigure(figure, format) {
  const drawing = figure.querySelector("svg");
  // The page's colours come from its style sheet, so the copy has those for white paper.
  const text = new XMLSerializer().serializeToString(drawing);
  const file = new Blob([text], { type: "image/svg+xml" });
  const href = URL.createObjectURL(format === "png" ? await toPng(file, drawing.viewBox.baseVal) : file);
  h("a", { href, download: `${figure.dataset.name}.${format}` }).click();
}

async function toPng(file, { width, height }) {
  const image = h("img", { src: URL.createObjectURL(file) });
  await image.decode();
  const canvas = h("canvas", { width: Math.round(width * PNG_SCALE), height: Math.round(height * PNG_SCALE) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  return new Blob([png.slice(0, 33), PNG_DPI, png.slice(33)], { type: png.type });
}

function outcomesOf(item) {
  const runs = item.runs.filter((run) => run.status);
  const words = runs.flatMap((run) => [run.outcome, run.status]).filter((word) => word !== "answered");
  if (item.disputed) words.push("models disagree");
  return words;
}

function groupsOf(item) {
  return Object.entries(item.groups).flatMap(([name, values]) => values.map((value) => `${name}: ${value}`));
}

function textOf(item) {
  const replies = item.runs.flatMap((run) => run.attempts ?? []).map((each) => each.reply?.join(""));
  return [item.id, item.question, ...item.options, ...replies].join("\n").toLowerCase();
}

function tile(item, onclick) {
  const src = item.pictures.find((picture) => picture.src)?.src;
  const outcome = (run) =>
    h(
      "span.row",
      h("span.small.muted.clip.grow", run.name),
      chip(run.status === "answered" ? run.outcome : run.status),
    );
  return h(
    "button.tile",
    { type: "button", onclick },
    src && h("img", { src, alt: "" }),
    h("span.small.muted.clip", item.id),
    h("span.asked", item.question || `Gold: ${item.gold.join(" · ") || "none"}`),
    h("span.outcomes", item.runs.filter((run) => run.status).map(outcome)),
  );
}

/** A dialog that steps through `items`, also by the arrow keys. */
function openItem(items, start) {
  let position;
  const [title, body] = [h("h2.grow.clip"), h("div")];
  const step = (label, by) => h("button", { type: "button", onclick: () => show(position + by) }, label);
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const dialog = h("dialog", h("div.stack", h("header.row", title, step("← Previous", -1), step("Next →", 1), close), body));
  function show(wanted) {
    position = (wanted + items.length) % items.length;
    setChildren(title, `Item ${items[position].id} `, h("span.small.muted", `${position + 1} of ${items.length}`));
    setChildren(body, renderItem(items[position]));
  }
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || isTyping(event)) return;
    close.focus(); // The focus would be lost with the item that holds it.
    show(position + by);
  });
  show(start);
  document.body.append(dialog);
  dialog.showModal();
}

function itemBrowser(decks) {
  const select = (label, onchange) => h("select", { "aria-label": label, onchange });
  const deck = select("Runs", () => chooseDeck());
  const [outcome, group] = ["Outcome", "Group"].map((label) => select(label, () => list()));
  const search = h("input", { type: "search", placeholder: "Question, option, reply or id", oninput: () => list() });
  const [note, results] = [h("p.small.muted"), h("div.stack")];

  function offer(menu, wordsOf) {
    const times = new Map();
    for (const word of decks[deck.value].items.flatMap((item) => [...new Set(wordsOf(item))])) {
      times.set(word, (times.get(word) ?? 0) + 1);
    }
    const words = [...times.keys()].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const options = words.map((word) => h("option", { value: word }, `${word} (${times.get(word)})`));
    setChildren(menu, h("option", { value: "" }, "Any"), options).parentElement.hidden = !words.length;
  }

  function chooseDeck() {
    offer(outcome, outcomesOf);
    offer(group, groupsOf);
    note.textContent = `${decks[deck.value].note} Pictures are reduced, and long texts cut where marked.`;
    list();
  }

  function list(most = TILES_A_PAGE) {
    const items = decks[deck.value].items.filter(
      (item) =>
        (!outcome.value || outcomesOf(item).includes(outcome.value)) &&
        (!group.value || groupsOf(item).includes(group.value)) &&
        textOf(item).includes(search.value.trim().toLowerCase()),
    );
    const more = () => list(most + 3 * TILES_A_PAGE);
    setChildren(
      results,
      items.length
        ? h("div.tiles", items.slice(0, most).map((item, n) => tile(item, () => openItem(items, n))))
        : emptyState("No item matches", h("p", "Loosen a filter. Only the items in this report are searched.")),
      items.length > most && h("button.more", { type: "button", onclick: more }, `Show more (${items.length - most} left)`),
    );
  }

  const field = (label, control, more = "") => h(`label.field${more}`, h("span", label), control);
  setChildren(deck, decks.map((each, n) => h("option", { value: n }, each.title)));
  const filters = h(
    "div.row.filters",
    decks.length > 1 && field("Runs", deck),
    field("Outcome", outcome),
    field("Group", group),
    field("Search", search, ".grow"),
  );
  chooseDeck();
  return [filters, note, results];
}

{
  const { decks, pictures } = JSON.parse(document.getElementById("sample").textContent);
  for (const picture of decks.flatMap((deck) => deck.items).flatMap((item) => item.pictures)) {
    picture.src = pictures[picture.src];
  }
  document.getElementById("items").append(...itemBrowser(decks));
  for (const button of document.querySelectorAll("[data-save]")) {
    button.addEventListener("click", () => saveFigure(button.closest("figure"), button.dataset.save));
  }
}
