// A model's drafts, and the check of whether it answers a question without the picture.
"use strict";

const POLL_MS = 400;

const drafting = {
  /** The digests of the pictures, and the ids of the entries, that the model is busy with. */
  pictures: new Set(),
  blind: new Set(),
  failure: null,
  /** Cancelling ends a round. What was asked in an earlier one is dropped. */
  round: 0,
  polls: new Set(),
};

/** The fields that a blind check depends on. Changing one clears the check. */
const askedOf = ({ text, options, right, answers }) => JSON.stringify([text, options, right, answers]);

function renderDrafting() {
  if (!server.state.drafter) return update("drafting");
  const busy = drafting.pictures.has(view.picture.digest);
  const waiting = drafting.pictures.size + drafting.blind.size;
  update(
    "drafting",
    keyButton("", busy ? "Drafting…" : "Draft questions", "D", draftQuestions, busy || view.editor.broken),
    waiting > 0 && keyButton("", `Cancel ${counted(waiting, "request")}`, "S", cancelDrafting),
    drafting.failure && errorState(drafting.failure),
  );
}

/**
 * Gives the model's result, or null after a failure or a cancellation. `key` is in the set `busy`
 * meanwhile. It polls, since open requests would use up the connections that saving needs.
 */
async function askModel(busy, key, path, body) {
  const { round } = drafting;
  let result = null;
  busy.add(key);
  drafting.failure = null;
  render();
  try {
    await save();
    while (!result && round === drafting.round) {
      const poll = api(path, body);
      drafting.polls.add(poll);
      result = await poll.finally(() => drafting.polls.delete(poll));
      if (!result) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  } catch (error) {
    if (round === drafting.round) drafting.failure = error.message;
  }
  if (round !== drafting.round) return null;
  busy.delete(key);
  render();
  return result;
}

async function cancelDrafting() {
  if (!server.state.drafter) return;
  drafting.round += 1;
  await Promise.allSettled(drafting.polls); // One that arrived later would start its job again.
  await api("/api/cancel", {}).catch((error) => (drafting.failure = error.message));
  drafting.pictures.clear();
  drafting.blind.clear();
  render();
}

async function draftQuestions() {
  const [{ image, digest }, before, { round }] = [view.picture, selected(), drafting];
  if (!server.state.drafter || view.editor.broken || drafting.pictures.has(digest)) return;
  const drafts = await askModel(drafting.pictures, digest, "/api/draft", { digest });
  if (!drafts) return;
  const entries = drafts.map((draft) => {
    const { text, options, right } = draft;
    return newEntry("choice", { image, digest, text, options, right, draft, review: "waiting", groups: [] });
  });
  put(entries.map((entry) => [entry.id, entry]));
  // The next key must not land on a draft if it was meant for another entry.
  const isBusy = byId("form").contains(document.activeElement) || selected() !== before || before?.review === "waiting";
  if (isHere(entries[0]) && !isBusy) select(entries[0].id);
  else render();
  for (const { id } of entries) if (!drafting.failure && round === drafting.round) await askBlind(work.entries.get(id));
}

function canAskBlind(entry) {
  const open = entry.kind !== "object" && entry.review !== "rejected" && !entry.blind && !missingOf(entry);
  return Boolean(server.state.drafter) && open && !drafting.blind.has(entry.id);
}

async function askBlind(entry) {
  if (!entry || !canAskBlind(entry)) return;
  const blind = await askModel(drafting.blind, entry.id, "/api/blind", entry);
  const now = work.entries.get(entry.id);
  if (!blind || !now) return;
  if (askedOf(now) === askedOf(entry)) put([[now.id, { ...now, blind }]]);
  else if (now.review === "accepted") await askBlind(now);
  render();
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
  if (!entry?.draft || entry.replaces || entry.review === review) return;
  edit({ review });
  select(entriesHere().find((each) => each.review === "waiting")?.id ?? entry.id);
  await save();
  await askBlind(work.entries.get(entry.id));
}
