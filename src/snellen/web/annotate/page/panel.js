// The list of a picture's entries, of which the selected one is open.
"use strict";

const KINDS = { object: "Object", choice: "Multiple choice", open: "Open question" };

function renderPanel(rebuildForm) {
  const [entries, entry] = [entriesHere(), selected()];
  const at = entry ? entries.indexOf(entry) : entries.length;
  update("adders", ADDERS.map(({ label, key, run }) => keyButton("", label, key, run, view.editor.broken)));
  update("before", entries.slice(0, at).map(closedEntry), !entries.length && nothingYet());
  update("after", entries.slice(at + 1).map(closedEntry));
  byId("open").hidden = !entry;
  if (rebuildForm) setChildren(byId("form"), entry && entryForm(entry));
  update("open-head", entry && entryHead(entry));
  update("open-foot", entry && entryFoot(entry));
}

function keyButton(classes, label, key, onclick, disabled = false) {
  return h(`button${classes}`, { onclick, disabled, "aria-label": label }, label, h("kbd", key));
}

function nothingYet() {
  return emptyState("Nothing here yet", h("p", "Drag on the picture to box an object, or write a question."));
}

function closedEntry(entry) {
  return h(
    "button.entry",
    { "data-id": entry.id, class: entry.review, onclick: () => select(entry.id) },
    h("span.head", entryHead(entry)),
    h("span.title", { dir: "auto" }, entry.text.trim() || h("span.muted", "Untitled")),
  );
}

function entryHead(entry) {
  const absent = entry.kind === "object" && !entry.box;
  return [
    h("span.kind.grow", { title: entry.draft && `Drafted by ${entry.draft.model}` }, absent ? "Absent object" : KINDS[entry.kind]),
    entry.blind?.answered && chip("flagged", "needs no picture"),
    statusChip(entry),
  ];
}

function statusChip(entry) {
  if (work.failure && work.saved.get(entry.id) !== entry) return chip("failed", "not saved");
  if (entry.review === "waiting") return chip("pending", "draft");
  if (entry.review === "rejected") return chip("wrong", "rejected");
  if (isItem(entry)) return chip("right", "in benchmark");
  return chip("partly", "unfinished");
}

function entryFoot(entry) {
  const missing = missingOf(entry);
  const deciding = entry.review !== "accepted";
  return [
    missing && h("p.small.missing", missing),
    blindNote(entry),
    h(
      "div.row",
      deciding && keyButton(".primary", "Accept", "A", () => decide("accepted")),
      entry.draft && entry.review !== "rejected" && keyButton("", "Reject", "R", () => decide("rejected")),
      canAskBlind(entry) && h("button", { onclick: () => askBlind(selected()) }, "Ask blind"),
      entry.box && keyButton("", "Zoom to it", "Z", zoomToSelected),
      h("span.grow"),
      !deciding && h("button.quiet.danger", { onclick: removeSelected }, "Delete"),
    ),
  ];
}
