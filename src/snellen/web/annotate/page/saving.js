// Saves each change, and merges what another tab or program changed meanwhile.
"use strict";

const RETRY_MS = 3000;
const MOST_MERGES = 5;

const server = {
  /** What it last said of the folder. */
  state: null,
  /** The entries as it has them, and the save state of each. */
  entries: new Map(),
  saveStates: new Map(),
  revision: "",
  /** By id, the last entry that was sent and not confirmed. It may have been written. */
  sent: new Map(),
  /** By id, { entry, why } for an entry that it won't take. The others are saved all the same. */
  refused: new Map(),
  stale: true,
  saving: null,
  /** Why saving has stopped. */
  failure: null,
  retry: null,
};

function unsavedIds() {
  const ids = new Set([...work.entries.keys(), ...server.entries.keys()]);
  return [...ids].filter((id) => work.entries.get(id) !== server.entries.get(id));
}

function unsavedChanges() {
  return unsavedIds().map((id) => ({
    id,
    entry: work.entries.get(id),
    sent: server.sent.get(id),
    base: server.saveStates.get(id)?.version,
  }));
}

/** Why the server refused the entry as it is now. */
function refusalOf(id) {
  const refused = server.refused.get(id);
  return refused && refused.entry === work.entries.get(id) ? refused.why : null;
}

/** Resolves when nothing is left to save, or saving has failed. */
function save() {
  keepForReload();
  server.saving ??= saveEach().finally(() => {
    server.saving = null;
    keepForReload();
    clearTimeout(server.retry);
    if (server.failure && server.state) server.retry = setTimeout(save, RETRY_MS);
    render();
  });
  return server.saving;
}

function refresh() {
  server.stale = true;
  return save();
}

async function saveEach() {
  try {
    for (let merges = 0; ; ) {
      if (server.stale) await loadWork();
      const id = unsavedIds().find((each) => !refusalOf(each));
      if (!id) break;
      await saveOne(id).then(
        () => (merges = 0),
        (error) => {
          if (error.status !== 409 || ++merges > MOST_MERGES) throw error;
          server.stale = true;
        },
      );
    }
    server.failure = null;
  } catch (error) {
    server.failure = error.message;
  }
}

async function saveOne(id) {
  const [entry, sentBefore] = [work.entries.get(id), server.sent.get(id)];
  server.sent.set(id, entry);
  keepForReload();
  try {
    const reply = await api("/api/save", { revision: server.revision, id, entry: entry ?? null });
    server.revision = reply.revision;
    server.sent.delete(id);
    server.saveStates.delete(id);
    setOrDelete(server.entries, id, entry);
    for (const pair of Object.entries(reply.save_states)) server.saveStates.set(...pair);
  } catch (error) {
    if (error.status < 500) setOrDelete(server.sent, id, sentBefore);
    if (![400, 413].includes(error.status)) throw error;
    server.refused.set(id, { entry, why: error.message });
  }
}

async function loadWork() {
  const state = await api("/api/work");
  if (server.state && state.data_file !== server.state.data_file) {
    throw new Error(
      `This address now serves another benchmark, ${state.data_file}. Nothing is saved there. ` +
        `To go on, annotate “${server.state.folder}” again on this port.`,
    );
  }
  const changes = server.state ? unsavedChanges() : keptFromReload(state);
  const saveStates = new Map(Object.entries(state.save_states));
  const isSame = (id) => saveStates.get(id)?.version === server.saveStates.get(id)?.version;
  forgetSteps(new Set([...saveStates.keys(), ...server.saveStates.keys()].filter((id) => !isSame(id))));
  // The page's copy of an unchanged entry stays, since it has the empty fields too.
  const entries = new Map(state.entries.map((each) => [each.id, isSame(each.id) ? server.entries.get(each.id) : each]));
  Object.assign(server, { state, entries, saveStates, revision: state.revision, stale: false });
  work.entries = new Map(entries);
  changes.forEach(merge);
  showFolder();
}

/** Puts an unsaved change on top of what was loaded. In a conflict, both versions stay. */
function merge({ id, entry, sent, base }) {
  const theirs = server.entries.get(id);
  const isOurs = [entry, sent].some((ours) => ours && theirs && contentOf(ours) === contentOf(theirs));
  if (isOurs || server.saveStates.get(id)?.version === base) return setOrDelete(work.entries, id, entry);
  if (entry) {
    const copy = { ...entry, id: newId(), review: "waiting", replaces: id };
    work.entries.set(copy.id, copy);
    if (view.selected === id) Object.assign(view, { selected: copy.id, inForm: copy });
  } else if (theirs) {
    view.notices.push(`“${theirs.text}” was not deleted, since it was changed in another tab or program.`);
  }
}

function contentOf(entry) {
  return JSON.stringify([textsOf(entry), entry.box, entry.options[entry.right]?.trim(), entry.review, entry.digest]);
}

/** Unsaved changes outlive a reload. A browser may refuse that, and then only asks before leaving. */
function keepForReload() {
  try {
    if (server.state) sessionStorage.setItem(server.state.data_file, JSON.stringify(unsavedChanges()));
  } catch {}
}

function keptFromReload(state) {
  try {
    return JSON.parse(sessionStorage.getItem(state.data_file)) ?? [];
  } catch {
    return [];
  }
}

function missingOf(entry) {
  return refusalOf(entry.id) ?? server.saveStates.get(entry.id)?.missing ?? "";
}

/** Whether the data file has it. */
function isItem(entry) {
  return Boolean(server.saveStates.get(entry.id)?.is_item);
}

addEventListener("beforeunload", (event) => unsavedIds().length && event.preventDefault());
