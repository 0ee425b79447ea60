// The page: which picture and entry are shown, and what can be done to them.
"use strict";

const view = {
  /** What the server last said of the folder. */
  state: null,
  picture: null,
  editor: null,
  selected: null,
  /** The boxes of objects that were marked absent, in case that is taken back. */
  hiddenBoxes: new Map(),
};

const byId = (id) => document.getElementById(id);
const selected = () => work.entries.get(view.selected);

/** As `setChildren`, but what hasn't changed stays, and keeps its focus and a click under way. */
function update(id, ...children) {
  const [element, fresh] = [byId(id), [...h("div", children).children]];
  for (const extra of [...element.children].slice(fresh.length)) extra.remove();
  fresh.forEach((child, n) => {
    const old = element.children[n];
    if (!old) element.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
}

function entriesHere() {
  const here = [...work.entries.values()].filter((entry) => entry.image === view.picture.image);
  return here.sort((a, b) => (a.id < b.id ? -1 : 1));
}

function newEntry(kind, fields) {
  const groups = (entriesHere().at(-1)?.groups ?? []).map(([name]) => [name, ""]);
  const blank = { text: "", box: null, description: "", options: [], right: null, answers: [] };
  return { id: newId(), image: view.picture.image, kind, ...blank, groups, review: "accepted", ...fields };
}

function add(kind, fields = {}) {
  if (view.editor.broken) return;
  const entry = newEntry(kind, fields);
  change([[entry.id, entry]]);
  select(entry.id);
  focusForm();
}

/** Changes the selected entry. Edits in a row with one `run` are undone together. */
function edit(fields, run = null) {
  const entry = { ...selected(), ...fields };
  if (askedOf(entry) !== askedOf(selected())) entry.blind = null;
  change([[entry.id, entry]], run);
  render();
}

function removeSelected() {
  if (!selected()) return;
  change([[view.selected, null]]);
  select(null);
}

function select(id) {
  view.selected = id;
  render({ form: true });
  if (selected()) byId("open").scrollIntoView({ block: "nearest" });
  if (document.activeElement === document.body) view.editor.frame.focus({ preventScroll: true });
}

function focusForm() {
  byId("form").querySelector("input, textarea")?.focus();
}

function zoomToSelected() {
  if (selected()?.box) view.editor.zoomTo(selected().box);
}

function stepEntry(step) {
  const entries = entriesHere();
  const at = selected() ? entries.indexOf(selected()) + step : Math.min(step, 0);
  if (entries.length) select(entries.at(at % entries.length).id);
}

function stepPicture(step) {
  const { pictures } = view.state;
  const next = pictures[pictures.indexOf(view.picture) + step];
  if (next) showPicture(next);
}

/** Undo and redo go to what they change. */
function reveal(entry) {
  if (!entry) return;
  const fields = () => [...byId("form").querySelectorAll("input, textarea")];
  const typingIn = entry.id === view.selected ? fields().indexOf(document.activeElement) : -1;
  const picture = view.state.pictures.find((each) => each.image === entry.image);
  if (picture !== view.picture) showPicture(picture);
  select(entry.id);
  fields()[typingIn]?.focus();
}
const undo = () => reveal(moveHistory(work.past, work.future));
const redo = () => reveal(moveHistory(work.future, work.past));

function showPicture(picture) {
  const src = `/pictures/${picture.index}`;
  const editor = new BoxEditor(src, picture.name, {
    drawn: (box) => add("object", { box }),
    changed: (id, box) => view.selected === id && edit({ box }),
    picked: select,
  });
  editor.image.addEventListener("error", async () => {
    render();
    const why = await api(src).catch((error) => error.message);
    editor.element.replaceWith(emptyState("This picture can't be shown", h("p.text", why)));
  });
  Object.assign(view, { picture, editor });
  drafting.failure = null;
  setChildren(byId("canvas"), editor.element);
  history.replaceState(null, "", `#${new URLSearchParams({ picture: picture.name })}`);
  for (const link of byId("pictures").children) link.setAttribute("aria-current", link.picture === picture);
  const link = byId("pictures").querySelector('[aria-current="true"]');
  link.scrollIntoView({ block: "nearest" });
  editor.frame.focus({ preventScroll: true });
  select(null);
}

function pictureLink(picture) {
  const onerror = ({ target }) => target.replaceWith(h("span.broken.small.muted", "No preview"));
  const link = h(
    "button.thumb",
    { title: picture.name, tabindex: -1, onclick: () => showPicture(picture) },
    h("img", { loading: "lazy", src: `/thumbnails/${picture.index}`, alt: "", onerror }),
    h("span.clip", picture.name.split("/").at(-1)),
    h("span.count"),
  );
  return Object.assign(link, { picture });
}

function render({ form = false } = {}) {
  renderSaving();
  if (!view.picture) return;
  const counts = Map.groupBy(work.entries.values(), (entry) => entry.review !== "rejected" && entry.image);
  for (const link of byId("pictures").children) {
    const count = String(counts.get(link.picture.image)?.length ?? "");
    if (link.lastChild.textContent !== count) link.lastChild.textContent = count;
  }
  const { pictures } = view.state;
  const at = pictures.indexOf(view.picture);
  const step = (sign, label, by) =>
    h("button.quiet", { "aria-label": label, disabled: !pictures[at + by], onclick: () => stepPicture(by) }, sign);
  update(
    "caption",
    h("h2.clip", view.picture.name),
    h("span.small.muted.grow.clip", "Drag to draw · scroll to zoom · Space and drag to pan"),
    step("‹", "Previous picture", -1),
    h("span.small.muted.number", `${at + 1} of ${pictures.length}`),
    step("›", "Next picture", 1),
  );
  const objects = entriesHere().filter((entry) => entry.box);
  view.editor.show(objects.map(({ id, box, text }) => ({ id, corners: box, label: text })), view.selected);
  renderPanel(form);
  renderDrafting();
  renderSpread();
}

function renderSaving() {
  const unsaved = unsavedIds().length;
  const saveState = work.failure ? ["failed", "Not saved"] : unsaved ? ["pending", "Saving…"] : ["right", "Saved"];
  update("saving", view.picture && chip(...saveState));
  byId("undo").disabled = !work.past.length;
  byId("redo").disabled = !work.future.length;
  const dismiss = (notice) => () => {
    view.state.notices = view.state.notices.filter((each) => each !== notice);
    render();
  };
  update(
    "messages",
    work.failure &&
      errorState(
        `${work.failure} Your unsaved changes are still on this page.`,
        h("button", { onclick: start }, "Reload the file and save again"),
      ),
    view.state?.notices.map((notice) =>
      h("div.notice.line", h("span.grow", notice), removeButton("Dismiss", dismiss(notice))),
    ),
  );
}

function showNothing(title, text, action) {
  const again = h("button", { onclick: start }, action);
  setChildren(byId("nothing"), emptyState(title, h("p.text", text), again)).hidden = false;
}

async function start() {
  await work.saving;
  try {
    view.state = await loadWork();
  } catch (error) {
    if (!view.picture) return showNothing("The work can't be opened", error.message, "Try again");
    work.failure = error.message;
    return render();
  }
  const { folder, pictures } = view.state;
  document.title = `${folder} · Snellen annotator`;
  byId("folder").textContent = folder;
  byId("nothing").hidden = true;
  document.querySelector("main").hidden = !pictures.length;
  if (!pictures.length) {
    const formats = "JPEG, PNG, WebP, GIF, BMP, TIFF, HEIC or AVIF";
    showNothing("No pictures in this folder", `Put some into “${folder}” or its subfolders: ${formats}.`, "Look again");
    return render();
  }
  pictures.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  setChildren(byId("pictures"), pictures.map(pictureLink));
  const wanted = new URLSearchParams(location.hash.slice(1)).get("picture");
  showPicture(pictures.find((picture) => picture.name === wanted) ?? pictures[0]);
  save();
}

byId("undo").addEventListener("click", undo);
byId("redo").addEventListener("click", redo);
byId("help").addEventListener("click", showKeys);
start();
