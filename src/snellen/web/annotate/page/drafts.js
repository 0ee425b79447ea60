// A model's drafts, and the check of whether it answers a question without the picture.
"use strict";

const drafting = { pictures: new Set(), blind: new Set(), failure: null };

/** The fields that a blind check depends on. Changing one clears the check. */
const askedOf = ({ text, options, right, answers }) => JSON.stringify([text, options, right, answers]);

function renderDrafting() {
  if (!view.state.drafter) return;
  const busy = drafting.pictures.has(view.picture.index);
  update(
    "drafting",
    keyButton("", busy ? "Drafting…" : "Draft questions", "D", draftQuestions, busy || view.editor.broken),
    drafting.failure && errorState(drafting.failure),
  );
}

/** Runs `task` with `key` in the set `busy`, and shows its failure. */
async function withModel(busy, key, task) {
  busy.add(key);
  drafting.failure = null;
  render();
  await task().catch((error) => (drafting.failure = error.message));
  busy.delete(key);
  render();
}

async function draftQuestions() {
  const { index, image } = view.picture;
  if (!view.state.drafter || view.editor.broken || drafting.pictures.has(index)) return;
  let entries = [];
  await withModel(drafting.pictures, index, async () => {
    await save();
    entries = (await api("/api/draft", { index })).map((draft) => {
      const { text, options, right } = draft;
      return newEntry("choice", { image, text, options, right, draft, review: "waiting", groups: [] });
    });
    change(entries.map((entry) => [entry.id, entry]));
    const typing = byId("form").contains(document.activeElement);
    if (view.picture.index === index && !typing) select(entries[0].id);
  });
  for (const entry of entries) if (!drafting.failure) await askBlind(work.entries.get(entry.id));
}

function canAskBlind(entry) {
  const open = entry.kind !== "object" && entry.review !== "rejected" && !entry.blind && !missingOf(entry);
  return Boolean(view.state.drafter) && open && !drafting.blind.has(entry.id);
}

async function askBlind(entry) {
  if (!entry || !canAskBlind(entry)) return;
  await withModel(drafting.blind, entry.id, async () => {
    const blind = await api("/api/blind", entry);
    const now = work.entries.get(entry.id);
    if (now && askedOf(now) === askedOf(entry)) put([[now.id, { ...now, blind }]]);
  });
  const now = work.entries.get(entry.id);
  if (now?.review === "accepted" && askedOf(now) !== askedOf(entry)) await askBlind(now);
}

function blindNote({ id, blind }) {
  if (drafting.blind.has(id)) return h("p.small.muted", "Asking without the picture…");
  if (!blind) return null;
  return blind.answered
    ? h("p.small.flag.text", `${blind.model} was right every time without the picture.`)
    : h("p.small.muted.text", `${blind.model} didn't get this without the picture.`);
}

/** Accepts or rejects the selected draft, and goes on to the next. */
async function decide(review) {
  const entry = selected();
  if (!entry?.draft || entry.review === review) return;
  edit({ review });
  select(entriesHere().find((each) => each.review === "waiting")?.id ?? entry.id);
  await save();
  await askBlind(work.entries.get(entry.id));
}
