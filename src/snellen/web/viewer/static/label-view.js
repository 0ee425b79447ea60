// Labelling a run's replies in their random order. The data holds no verdict and no score.
"use strict";

function labelView(data) {
  const { run, at, total, labelled, item } = data;
  const place = (n) => n >= 1 && n <= total + 1 && urlOf({ label: run, at: n });
  const on = place(at + 1);
  const moves = arrows(place(at - 1), on, "item");
  const title = `Label ${data.benchmark}`;
  const heading = (...more) => [
    h(
      "div.row",
      h("h1.crumbs.text", title),
      h("div.row", h("span.muted", { role: "status" }, `${labelled} of ${total} labelled`), more),
    ),
    h("div.meter", h("span", { style: { width: `${(100 * labelled) / (total || 1)}%` } })),
    data.outdated > 0 &&
      h("p.notice", `${counted(data.outdated, "label")} left out, since the reply has changed.`),
  ];
  const keys = { ...moves.keys };
  if (!item) return { title, keys, content: [total > 0 && heading(), nothingToLabel(data)] };

  history.replaceState(history.state, "", place(at));
  const give = async (label) => {
    if (main.hasAttribute("aria-busy")) return;
    if (await save("/api/label", { run, item: item.id, label, seen: data.reply_hash }))
      await (label === null ? load() : go(on));
  };
  const flag = () => toggleFlag(run, item.id, data.flagged);
  Object.assign(keys, { "!": flag, Backspace: () => give(null), Delete: () => give(null) });
  for (const choice of data.choices)
    keys[choice.key] = (event) => event.repeat || give(choice.value);
  return {
    title,
    keys,
    content: [
      heading(moves.links()),
      h(
        "article.item-top",
        itemPictures(item),
        h(
          "div.item-case",
          itemCase({ ...item, groups: {} }),
          h(
            "section.card.reply",
            h("h4", `Reply ${at}`),
            h("div.quote.said.text", data.reply),
            labelControls(data, give),
          ),
          h("div.row", flagButton(data.flagged, flag)),
          folded("What the judge is asked", h("pre.quote", data.rubric.template)),
          h(
            "p.small.muted",
            "The order is random, so stop when you like, but don't skip hard ones. Each label is saved at once. ",
            checkCommand(data),
          ),
        ),
      ),
    ],
  };
}

function labelControls({ rubric, choices, label }, give) {
  const questions = {
    option: "Which option does the reply choose?",
    grade: "What grade does it earn?",
  };
  const button = ({ key, value, text }) =>
    h(
      "button",
      { "aria-pressed": String(value === label), onclick: () => give(value) },
      h("kbd", key.toUpperCase()),
      text,
    );
  const other = h("input.other", {
    type: "number",
    min: 0,
    max: rubric.top,
    step: rubric.verdict === "grade" ? 1 : "any",
    required: true,
    placeholder: `0 to ${rubric.top}`,
    "aria-label": "Another value, then Enter",
    value: !choices.some((choice) => choice.value === label) && label,
    onkeydown: (event) =>
      event.key === "Enter" && other.reportValidity() && give(other.valueAsNumber),
  });
  return [
    h("h3", questions[rubric.verdict] ?? "Is the reply right?"),
    h(
      "div.row.choices",
      choices.map(button),
      (rubric.verdict === "fraction" || (rubric.verdict === "grade" && rubric.top > 9)) && other,
      label !== null &&
        h("button.quiet", { onclick: () => give(null) }, "Take back", h("kbd", "Del")),
    ),
  ];
}

/** A run without a judge needs one first. The labels then count for the run that this makes. */
function checkCommand({ run, judged, store_flag }) {
  const code = (command) => h("code.text", `snellen ${command} ${store_flag}`);
  if (judged) return ["Compare the judge with your labels: ", code(`check-judge ${run}`)];
  return [
    ["Have a judge grade these replies with ", code(`score ${run} --judge MODEL`)],
    [", then compare it with your labels: ", code("check-judge NEW_RUN")],
  ];
}

function nothingToLabel(data) {
  const { run, total, labelled } = data;
  if (!total) {
    return emptyState(
      "Nothing to label",
      h(
        "p",
        "Labels check a judge, so they are for replies that one would grade, such as those to open questions. This run has none so far.",
      ),
      h("a.button", { href: urlOf({ runs: run }) }, "See its items"),
    );
  }
  return emptyState(
    labelled === total ? "Every reply has a label" : "That was the last one",
    h("p", checkCommand(data)),
    labelled < total &&
      h("a.button", { href: urlOf({ label: run }) }, "Go to the first one that you skipped"),
  );
}
