// Labelling: every picture gets one class, set of tags, object of fields or transcript.
"use strict";

const LABELS = {
  class: { title: "Classes", key: "L", hint: "Type a class, then Enter. After Esc, 1–9 pick one." },
  set: { title: "Tags", key: "T", hint: "Type tags with commas, then Enter. After Esc, 1–9 toggle one." },
  fields: { title: "Fields", key: "F", hint: "Enter goes to the next value, then to the next picture." },
  transcript: { title: "Transcripts", key: "W", hint: "Ctrl+Enter goes to the next picture." },
};

/** The classes, tags or field names so far. New ones go last, so that a label keeps its key. */
const known = new Set();

/** The kind of the labels, or null for questions and boxes. The first entry settles it. */
function labelKind() {
  const kind = work.entries.values().next().value?.kind ?? view.kind;
  return kind in LABELS ? kind : null;
}

const canChooseKind = () => !work.entries.size && !server.state.drafter;

function chooseKind(kind) {
  if (!canChooseKind()) return;
  Object.assign(view, { kind, blank: null });
  known.clear();
  select(null);
  focusForm();
}

function labelsOf({ kind, answers, fields }) {
  const labels = kind === "fields" ? fields.map(([name]) => name) : kind === "transcript" ? [] : answers;
  return labels.map((label) => label.trim()).filter(Boolean);
}

function sortedEntries() {
  return [...work.entries.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

function learnLabels() {
  const used = new Set(sortedEntries().flatMap(labelsOf));
  for (const label of used) known.add(label);
  const keyed = labelKind() === "fields" ? 0 : [...known].findLastIndex((label) => used.has(label));
  for (const label of [...known].slice(Math.max(keyed, 0))) if (!used.has(label)) known.delete(label);
}

/** The entry that a picture without a label shows. It is saved with its first change. */
function blankLabel() {
  const [kind, last] = [labelKind(), sortedEntries().at(-1)];
  const groups = (last?.groups ?? []).map(([name]) => [name, ""]);
  return newEntry(kind, { text: last?.text ?? server.state.questions[kind], groups });
}

function labelFields(entry) {
  const fields = { class: classFields, set: tagFields, fields: namedFields, transcript: transcriptFields };
  const question = textInput("input", entry.text, { class: "skipped" }, (text) => ({ text }));
  return [fields[entry.kind](entry), field("Question", question)];
}

function classFields({ answers }) {
  const typed = (value) => ({ answers: [value] });
  return field("Class", textInput("input", answers[0] ?? "", { class: "completes" }, typed));
}

function tagFields({ answers, no_tags }) {
  const typed = (value) => {
    none.checked = false;
    return { answers: value.split(",").map((tag) => tag.trim()).filter(Boolean), no_tags: false };
  };
  const none = h("input", { type: "checkbox", checked: no_tags, onchange: toggleNoTags });
  return [
    field("Tags", textInput("input", answers.join(", "), { class: "completes" }, typed)),
    h("label.row.small", none, "No tag fits", h("kbd", "X")),
  ];
}

function toggleNoTags() {
  edit({ answers: [], no_tags: !selected().no_tags });
  render({ form: true });
}

/** A line for each known field, and always an empty one at the end for a new field. */
function namedFields(entry) {
  const own = new Map(entry.fields);
  const pairs = [
    ...[...known].map((name) => [name, own.get(name) ?? ""]),
    ...entry.fields.filter(([name, value]) => !known.has(name) && (name || value)),
  ];
  const lines = h("div.field", h("span", "Fields: leave a value empty if it isn't shown"));
  const typed = () => {
    const read = () => [...lines.querySelectorAll(".line")].map((each) => [...each.children].map(({ value }) => value));
    if (read().at(-1).some(Boolean)) addLine(["", ""]);
    return { fields: read().map(([name, value]) => [name.trim(), value]).filter((pair) => pair.some(Boolean)) };
  };
  const addLine = ([name, value]) => {
    const label = `Field ${lines.children.length}`;
    const naming = { "aria-label": `${label} name`, class: name ? "name skipped" : "name", placeholder: "new field" };
    const valuing = { "aria-label": `${label} value`, class: name ? "known" : null };
    lines.append(h("div.line", textInput("input", name, naming, typed), textInput("input", value, valuing, typed)));
  };
  [...pairs, ["", ""]].forEach(addLine);
  return lines;
}

function transcriptFields({ answers }) {
  const attributes = { class: "lines transcript", spellcheck: "false" };
  return field("Transcript", textInput("textarea", answers[0] ?? "", attributes, (value) => ({ answers: [value] })));
}

/** A click on a known label, or its digit. */
function pickLabel(label) {
  if (!label || !["class", "set"].includes(selected()?.kind)) return;
  const { kind, answers } = selected();
  const toggled = answers.includes(label) ? answers.filter((each) => each !== label) : [...answers, label];
  edit({ answers: kind === "class" ? [label] : toggled, no_tags: false });
  render({ form: true });
  if (kind === "class") stepPicture(1);
}

/** The input's text with its last label completed, if a known one starts like it. */
function completion(input) {
  const isList = selected().kind === "set";
  const start = (isList ? input.value.split(",").at(-1) : input.value).trimStart();
  const fits = [...known].filter((label) => label.toLowerCase().startsWith(start.toLowerCase()));
  if (!start || !fits.length || fits.includes(start)) return null;
  return input.value.slice(0, -start.length) + fits[0] + (isList ? ", " : "");
}

/** Goes on to the next picture, with the cursor still in a field. */
function nextLabel() {
  const [wasTyping, { picture }] = [byId("form").contains(document.activeElement), view];
  stepPicture(1);
  if (wasTyping && view.picture !== picture) focusForm();
}

function labelCounts() {
  const counts = new Map([...known].map((label) => [label, 0]));
  for (const entry of [...server.entries.values()].filter(isItem)) {
    const filled = { ...entry, fields: entry.fields.filter(([, value]) => value.trim()) };
    for (const label of new Set(labelsOf(filled))) counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  return counts;
}

function labelFoot(entry) {
  const others = () => sortedEntries().filter((each) => each.text !== selected().text);
  const askOfAll = () => {
    change(others().map((each) => [each.id, { ...each, text: selected().text }]));
    render();
  };
  const button = (label, n) =>
    h(
      "button.label",
      { "aria-pressed": String(labelsOf(entry).includes(label)), onclick: () => pickLabel(label) },
      n < 9 && h("kbd", n + 1),
      h("span.clip", label),
    );
  const canComplete = known.size > 0 && ["class", "set"].includes(entry.kind);
  return [
    others().length > 0 && h("button.more", { onclick: askOfAll }, "Ask this question of every picture"),
    canComplete && h("div.row.labels", [...known].map(button)),
    h("p.small.muted", LABELS[entry.kind].hint, canComplete && " Tab completes."),
  ];
}
