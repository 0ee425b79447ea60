// The entries, their history and their saving. An entry is never changed, only replaced.
"use strict";

const work = {
  entries: new Map(),
  /** The entries as the server has them, and the save state of each. */
  saved: new Map(),
  saveStates: new Map(),
  revision: "",
  past: [],
  future: [],
  saving: null,
  /** Why the last save failed. */
  failure: null,
  lastId: 0,
};

/** Ids grow with time, so they sort in the order of making and none is used twice. */
function newId() {
  work.lastId = Math.max(work.lastId + 1, Date.now());
  return work.lastId.toString(36);
}

function unsavedIds() {
  const ids = new Set([...work.entries.keys(), ...work.saved.keys()]);
  return [...ids].filter((id) => work.entries.get(id) !== work.saved.get(id));
}

function setOrDelete(map, key, value) {
  if (value) map.set(key, value);
  else map.delete(key);
}

/** Loads what is on disk. Unsaved changes stay, unless their entry has changed there too. */
async function loadWork() {
  const state = await api("/api/work");
  const saveStates = new Map(Object.entries(state.save_states));
  const unsaved = unsavedIds();
  const kept = unsaved
    .filter((id) => saveStates.get(id)?.version === work.saveStates.get(id)?.version)
    .map((id) => [id, work.entries.get(id)]);
  const saved = new Map(state.entries.map((entry) => [entry.id, entry]));
  const entries = new Map(saved);
  for (const [id, entry] of kept) setOrDelete(entries, id, entry);
  Object.assign(work, { entries, saved, saveStates, revision: state.revision, past: [], future: [] });
  work.failure = null;
  if (kept.length < unsaved.length) {
    const lost = counted(unsaved.length - kept.length, "unsaved change");
    state.notices.push(`Dropped ${lost}, since the same entry was changed elsewhere.`);
  }
  return state;
}

/** One step of the history: [id, entry or null] pairs. Steps in a row with one `run` merge. */
function change(pairs, run = null) {
  if (!run || work.past.at(-1)?.run !== run || work.future.length) {
    work.past.push({ run, pairs: pairs.map(([id]) => [id, work.entries.get(id)]) });
  }
  work.future = [];
  put(pairs);
}

/** Undo is `moveHistory(work.past, work.future)`. Gives an entry that the step concerns. */
function moveHistory(from, to) {
  const step = from.pop();
  if (!step) return null;
  const now = step.pairs.map(([id]) => [id, work.entries.get(id)]);
  to.push({ pairs: now });
  put(step.pairs);
  return step.pairs[0][1] ?? now[0][1];
}

function put(pairs) {
  for (const [id, entry] of pairs) setOrDelete(work.entries, id, entry);
  save();
}

/** Resolves when nothing is left to save, or saving has failed. */
function save() {
  work.saving ??= saveEach().finally(() => {
    work.saving = null;
    render();
  });
  return work.saving;
}

async function saveEach() {
  try {
    for (let id; (id = unsavedIds()[0]); ) {
      const entry = work.entries.get(id) ?? null;
      const reply = await api("/api/save", { revision: work.revision, id, entry });
      work.revision = reply.revision;
      setOrDelete(work.saved, id, entry);
      setOrDelete(work.saveStates, id, reply.save_state);
    }
    work.failure = null;
  } catch (error) {
    work.failure = error.message;
  }
}

function missingOf(entry) {
  return work.saveStates.get(entry.id)?.missing ?? "";
}

/** Whether the data file has it. */
function isItem(entry) {
  return work.saved.get(entry.id)?.review === "accepted" && !missingOf(entry);
}

addEventListener("beforeunload", (event) => unsavedIds().length && event.preventDefault());
