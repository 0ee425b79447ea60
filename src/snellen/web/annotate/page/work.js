// The entries and their history. An entry is never changed, only replaced.
"use strict";

const work = {
  entries: new Map(),
  past: [],
  future: [],
  lastId: 0,
};

/** Ids grow with time, so they sort in the order of making and none is used twice. */
function newId() {
  work.lastId = Math.max(work.lastId + 1, Date.now());
  return work.lastId.toString(36);
}

function setOrDelete(map, key, value) {
  if (value) map.set(key, value);
  else map.delete(key);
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

/** Drops the steps that would undo what was changed elsewhere. */
function forgetSteps(ids) {
  const isOurs = (step) => !step.pairs.some(([id]) => ids.has(id));
  Object.assign(work, { past: work.past.filter(isOurs), future: work.future.filter(isOurs) });
}

/** Changes entries without a step in the history, as what a model sends does. */
function put(pairs) {
  for (const [id, entry] of pairs) setOrDelete(work.entries, id, entry);
  save();
}

/** What was written into an entry, without the blanks that the data file leaves out. */
function textsOf({ text, description, options, answers, fields, groups }) {
  const pairs = [...fields, ...groups].filter(([, value]) => value.trim());
  const named = pairs.map(([name, value]) => `${name.trim()}: ${value.trim()}`);
  return [text, description, ...options, ...answers, ...named].map((each) => each.trim()).filter(Boolean);
}
