// The top of the page: whether all is saved, notices, conflicts, and entries that lost their picture.
"use strict";

function renderMessages() {
  const unsaved = unsavedIds();
  const refused = unsaved.filter(refusalOf);
  const failed = server.failure || refused.length;
  const saveState = failed ? ["failed", "Not saved"] : unsaved.length ? ["pending", "Saving…"] : ["right", "Saved"];
  update("saving", view.picture && chip(...saveState));
  byId("undo").disabled = !work.past.length;
  byId("redo").disabled = !work.future.length;
  const entries = [...work.entries.values()];
  const notices = [...server.state.notices, ...view.notices].filter((each) => !view.dismissed.has(each));
  update(
    "messages",
    server.failure &&
      errorState(
        `${server.failure} Your unsaved changes are kept in this tab.`,
        h("button", { onclick: refresh }, "Reload the file and save again"),
      ),
    refused.map((id) => errorState(`One change is not saved: ${refusalOf(id)}`, showButton(id))),
    entries.filter((entry) => entry.replaces).map(conflictNotice),
    orphanList(entries.filter((entry) => !pictureOf(entry))),
    notices.map(dismissable),
  );
}

function dismissable(notice) {
  const dismiss = () => {
    view.dismissed.add(notice);
    render();
  };
  return h("div.notice.line", h("span.grow", notice), removeButton("Dismiss", dismiss));
}

function showButton(id) {
  return h("button", { "data-id": id, onclick: () => reveal(work.entries.get(id)) }, "Show");
}

const summaryOf = (entry) => textsOf(entry).join(" · ") || "Untitled";

function conflictNotice(entry) {
  const { id, replaces } = entry;
  const theirs = work.entries.get(replaces);
  const version = (whose, text) => h("p.text", h("strong", whose), " ", text);
  const keepMine = () => {
    const review = entry.draft ? (work.entries.get(replaces)?.review ?? "waiting") : "accepted";
    const mine = { ...work.entries.get(id), id: replaces, review, replaces: null };
    change([[replaces, mine], [id, null]]);
    reveal(mine);
  };
  return h(
    "div.notice.line.conflict",
    { role: "alert", "data-id": id },
    h(
      "div.grow",
      h("p", "This entry was also changed in another tab or program. The benchmark has their version."),
      version("Theirs:", theirs ? summaryOf(theirs) : "deleted"),
      version("Yours:", summaryOf(entry)),
    ),
    showButton(id),
    h("button", { onclick: keepMine }, "Use mine"),
    h("button", { onclick: () => remove(id) }, "Use theirs"),
  );
}

function orphanList(orphans) {
  if (!orphans.length) return null;
  const groups = Map.groupBy(orphans, ({ image, digest }) => `${digest} ${image}`);
  const canMove = view.picture && pictureOf(view.picture);
  const moveButton = (label, ids) =>
    canMove && h("button.more", { "data-id": ids.join(), onclick: () => moveHere(ids) }, label);
  const line = (entry) =>
    h(
      "li.line",
      { "data-id": entry.id },
      h("span.kind", kindOf(entry)),
      h("span.grow.clip", { dir: "auto" }, summaryOf(entry)),
      moveButton("Move here", [entry.id]),
      h("button.more.danger", { onclick: () => remove(entry.id) }, "Delete"),
    );
  const group = (entries) => {
    const { image } = entries[0];
    const isReplaced = server.state.pictures.some((each) => each.image === image);
    return [
      h(
        "li.line",
        h("strong.grow.clip", `${image} ${isReplaced ? "is now another picture" : "is gone"}`),
        entries.length > 1 && moveButton(`Move all ${entries.length} here`, entries.map(({ id }) => id)),
      ),
      entries.map(line),
    ];
  };
  return h(
    "section.notice.orphans",
    { "aria-label": "Entries without a picture" },
    h(
      "p",
      `${orphans.length === 1 ? "1 entry has" : `${orphans.length} entries have`} no picture. `,
      "Put the picture back, move them to the one that is shown, or delete them.",
      orphans.some(isItem) && " Until then, a run refuses the benchmark.",
    ),
    h("ul", [...groups.values()].map(group)),
  );
}

function moveHere(ids) {
  const { image, digest } = view.picture;
  change(ids.map((id) => [id, { ...work.entries.get(id), image, digest }]));
  select(ids[0]);
}
