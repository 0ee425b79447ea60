// Stepping through the items whose gold answer may be wrong. After the last come the new scores.
"use strict";

function reviewView(data) {
  const { at, total, decided, item } = data;
  const runs = params().get("review");
  const place = (n) => n >= 1 && n <= total + 1 && urlOf({ review: runs, at: n });
  const moves = arrows(place(at - 1), place(at + 1), "suspect");
  const title = `Review ${data.benchmark}`;
  const heading = [
    h(
      "div.row",
      h("h1.crumbs.text", title),
      h("span.muted", { role: "status" }, `${withCommas(decided)} of ${withCommas(total)} decided`),
      item && h("a.button", { href: place(total + 1) }, "Leaderboard", h("kbd", "L")),
      h("div.row", moves.links()),
    ),
    h("div.meter", h("span", { style: { width: `${(100 * decided) / (total || 1)}%` } })),
  ];
  if (!item) return { title, keys: moves.keys, content: [heading, correctedScores(data, runs)] };

  history.replaceState(history.state, "", place(at));
  const decide = async (action, answer = "") => {
    if (main.hasAttribute("aria-busy")) return;
    if (await save("/api/review", { runs, item: item.id, action, answer }))
      await (action === "undo" ? load() : go(place(at + 1)));
  };
  const controls = decisionControls(data, decide);
  const undo = () => decide("undo");
  const keys = { ...moves.keys, ...controls.keys, l: () => go(place(total + 1)) };
  return {
    title,
    keys: { ...keys, Backspace: undo, Delete: undo },
    content: [
      heading,
      h(
        "section.card.reply",
        h("h3.text", `Suspect ${withCommas(at)}: item ${data.suspect.id}`),
        h("p.muted.text", evidenceText(data.suspect)),
        controls.row,
      ),
      renderItem(item),
      h("p.small.muted.text", `${data.caution} Each decision is saved at once in ${data.file}.`),
    ],
  };
}

function evidenceText({ gold, suggested, for_suggested, for_gold, disputed_by, flagged }) {
  return [
    flagged && "You flagged it.",
    `The key says ${gold.join(" or ")} (${counted(for_gold, "run")}).`,
    suggested !== null && `Suggested: ${suggested} (${counted(for_suggested, "run")}).`,
    disputed_by > 0 && `The key is disputed in ${counted(disputed_by, "reflection")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function decisionControls({ suspect, choices, correctable, decision }, decide) {
  const keys = {};
  const button = (key, text, action, answer) => {
    const chosen = decision?.action === action && (!answer || decision.answer === answer);
    if (key) keys[key] = (event) => event.repeat || decide(action, answer);
    return h(
      "button",
      { "aria-pressed": String(chosen), onclick: () => decide(action, answer) },
      key && h("kbd", key.toUpperCase()),
      h("span.clip", text),
    );
  };
  const { suggested } = suspect;
  const typed = h("input.typed", {
    placeholder: "Another answer (E)",
    "aria-label": "Another answer, then Enter",
    value: decision?.action === "correct" && decision.answer !== suggested && decision.answer,
    onkeydown: (event) => {
      if (event.key === "Enter" && !event.isComposing) decide("correct", typed.value);
      if (event.key === "Escape") typed.blur();
    },
  });
  const types = correctable && !choices.length;
  if (types) keys.e = () => typed.focus();
  const row = h(
    "div.row.choices",
    button("k", "Keep", "keep"),
    correctable && suggested !== null && button("c", `Correct to ${suggested}`, "correct", suggested),
    button("d", "Drop", "drop"),
    choices.length > 0 && h("span.muted.small", "or the answer is"),
    choices.map((choice, n) => button(n < 9 && String(n + 1), choice, "correct", choice)),
    types && typed,
    decision && h("button.quiet", { onclick: () => decide("undo") }, "Take back", h("kbd", "Del")),
  );
  return { keys, row };
}

function correctedScores({ total, decided, tally, boards, notes, command }, runs) {
  const cell = (tag, align) => (text, n) => h(align[n] === "." ? `${tag}.text` : `${tag}.number`, text);
  const board = ({ title, table, lines }) => [
    h("h2.text", title),
    h(
      "div.card.flush",
      h(
        "table",
        h("thead", h("tr", table.header.map(cell("th", table.align)))),
        h("tbody", table.rows.map((row) => h("tr", row.map(cell("td", table.align))))),
      ),
    ),
    h("div", lines.map((line) => h("p.text", line))),
  ];
  return [
    h(
      "div.row",
      h("p.grow", total ? `${tally}.` : "The evidence favours the key on every item."),
      decided < total && h("a.button", { href: urlOf({ review: runs }) }, "First undecided suspect"),
    ),
    boards.map(board),
    notes.length > 0 && h("div.notice", notes.map((note) => h("p.text", note))),
    command
      ? [h("p.muted", "To store the corrected runs:"), h("pre.quote", command)]
      : h("p.muted", "No decision changes a score so far."),
  ];
}
