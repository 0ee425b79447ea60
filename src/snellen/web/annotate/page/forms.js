// The fields of the selected entry. Typing changes the entry and leaves the fields in place.
"use strict";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

function entryForm(entry) {
  const fields = { object: objectFields, choice: choiceFields, open: openFields }[entry.kind] ?? labelFields;
  const more = (label, name, blank, focus) =>
    h("button.quiet.more", { onclick: () => reshape({ [name]: [...selected()[name], blank] }, focus) }, label);
  const letter = entry.kind === "choice" && LETTERS[entry.options.length];
  return [
    fields(entry),
    entry.groups.length > 0 && groupFields(entry),
    h(
      "div.row",
      letter && more("+ Option", "options", "", `Option ${letter}`),
      more("+ Group", "groups", ["", ""], `Group ${entry.groups.length + 1} name`),
    ),
  ];
}

/** `fields(value, entry)` gives what the typed value changes. */
function textInput(tag, value, attributes, fields) {
  const oninput = () => edit(fields(input.value, selected()), input);
  const input = h(tag, { ...attributes, dir: "auto", oninput });
  input.value = value;
  return input;
}

function field(label, input) {
  return h("label.field", h("span", label), input);
}

/** For a change that adds or removes fields. Then the field called `focus` gets the cursor. */
function reshape(fields, focus) {
  edit(fields);
  render({ form: true });
  const input = byId("form").querySelector(`[aria-label="${focus}"]`);
  if (input) input.focus();
  else focusForm();
}

function removeButton(label, onclick) {
  return h("button.quiet.remove", { "aria-label": label, title: label, onclick }, "×");
}

function objectFields(entry) {
  const toggle = ({ target }) => {
    const { box, hidden_box } = selected();
    const back = { box: hidden_box ?? view.editor.boxInView(), hidden_box: null };
    reshape(target.checked ? { box: null, hidden_box: box } : back, "Absent from this picture");
  };
  const absent = { type: "checkbox", "aria-label": "Absent from this picture", checked: !entry.box };
  const about = { class: "lines", placeholder: "Optional. A judge grades descriptions against it." };
  return [
    field("Find the…", textInput("input", entry.text, { placeholder: "red kite" }, (text) => ({ text }))),
    entry.box &&
      field("Description", textInput("textarea", entry.description, about, (description) => ({ description }))),
    h("label.row.small", h("input", { ...absent, onchange: toggle }), "Absent from this picture"),
  ];
}

function questionField(entry) {
  return field("Question", textInput("textarea", entry.text, { rows: 2 }, (text) => ({ text })));
}

function choiceFields(entry) {
  const removeOption = (n) => {
    const { options, right } = selected();
    const moved = right === null || right === n ? null : right - (right > n);
    reshape({ options: options.toSpliced(n, 1), right: moved }, "Option A");
  };
  const option = (text, n) => {
    const name = `Option ${LETTERS[n]}`;
    const radio = { type: "radio", name: "right", "aria-label": `${LETTERS[n]} is right`, checked: entry.right === n };
    return h(
      "div.line",
      h("label.pick", h("input", { ...radio, onchange: () => edit({ right: n }) }), h("span.letter", LETTERS[n])),
      textInput("input", text, { "aria-label": name }, (value, { options }) => ({ options: options.with(n, value) })),
      removeButton(`Remove ${LETTERS[n]}`, () => removeOption(n)),
    );
  };
  return [questionField(entry), h("div.field", h("span", "Options: mark the right one"), entry.options.map(option))];
}

function openFields(entry) {
  const answers = (value) => ({ answers: value.split("\n") });
  return [
    questionField(entry),
    field("Accepted answers, one a line", textInput("textarea", entry.answers.join("\n"), { class: "lines" }, answers)),
  ];
}

function groupFields(entry) {
  const all = [...work.entries.values()].flatMap((each) => each.groups);
  const parts = [
    ["name", "topic"],
    ["value", "counting"],
  ];
  const group = (pair, n) =>
    h(
      "div.line",
      parts.map(([part, placeholder], at) =>
        textInput(
          "input",
          pair[at],
          { "aria-label": `Group ${n + 1} ${part}`, list: `group-${part}s`, placeholder },
          (value, { groups }) => ({ groups: groups.with(n, groups[n].with(at, value)) }),
        ),
      ),
      removeButton(`Remove group ${n + 1}`, () => reshape({ groups: selected().groups.toSpliced(n, 1) })),
    );
  const used = (at) => [...new Set(all.map((pair) => pair[at]))].map((value) => h("option", { value }));
  return h(
    "div.field",
    h("span", "Groups, for breakdowns"),
    entry.groups.map(group),
    parts.map(([part], at) => h("datalist", { id: `group-${part}s` }, used(at))),
  );
}
