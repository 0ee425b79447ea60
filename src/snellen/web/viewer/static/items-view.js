// The picked runs' items: filters, and a page of rows.
"use strict";

const STATUSES = [
  "answered",
  "unreadable",
  "refused",
  "truncated",
  "failed",
  "pending",
  "unscored",
];
const FILTERS = ["text", "group", "status", "outcome", "scope", "disagree", "flagged", "doubtful"];

// It is kept across redraws, so that typed text isn't lost when rows arrive.
const search = h("input", { type: "search", id: "search", placeholder: "Id, question or reply" });
let searchTimer = null;
search.addEventListener("compositionend", searchSoon);
search.addEventListener("input", searchSoon);

function searchSoon(event) {
  clearTimeout(searchTimer);
  if (event.isComposing) return; // A redraw would break off a Chinese or Japanese word.
  searchTimer = setTimeout(() => {
    searchTimer = null;
    if (viewName() !== "items") return;
    go(urlWith({ text: search.value, page: null }), { replace: params().has("text") });
  }, 200);
}

function itemsView(data) {
  const { runs, rows, matching, total } = data;
  const filtered = FILTERS.some((name) => params().has(name));
  const clear = h("a", { href: urlOf({ runs: params().get("runs") }) }, "Clear filters");
  const turn = (page) => page >= 1 && page <= data.pages && urlWith({ page: page > 1 && page });
  const moves = arrows(turn(data.page - 1), turn(data.page + 1), "page");
  const position = `Page ${data.page} of ${withCommas(data.pages)}`;
  const pager = () =>
    data.pages > 1 && h("div.row.pager", h("span.muted.small", position), moves.links());
  const found = (filtered ? `${withCommas(matching)} of ` : "") + counted(total, "item");
  return {
    title: runs[0].benchmark,
    live: data.live,
    keys: { ...moves.keys, "/": () => search.focus() },
    content: [
      h("h1.text", runs[0].benchmark),
      h("div.picked", runs.map(pickedCard)),
      data.differences.length > 0 &&
        h(
          "div.notice",
          folded(
            "These runs' protocols differ",
            data.differences.map((line) => h("p.text", line)),
          ),
        ),
      filterBar(data),
      h(
        "div.row",
        h("strong", { role: "status" }, found),
        filtered && clear,
        h("span.grow"),
        runs.length > 1 && filterToggle("disagree", "Runs disagree"),
        runs.some((run) => run.doubts?.length) && filterToggle("doubtful", "Doubtful"),
        filterToggle("flagged", "Flagged"),
        pager(),
      ),
      rows.length
        ? itemTable(data)
        : emptyState("No item matches", h("p", "Loosen a filter, or clear them all.")),
      rows.length > 10 && pager(),
    ],
  };
}

function pickedCard(run, position) {
  const { items, pending } = run.counts;
  return h(
    "section.card",
    h(
      "header.row",
      runMark(position, run.name),
      h("h3.grow.text", { title: run.model }, run.name),
      labelLink(run),
    ),
    h("div", scoreText(run)),
    pending > 0 &&
      h("div.meter", h("span", { style: { width: `${(100 * run.asked) / items}%` } })),
    h("div.row", statusChips(run)),
    run.doubts?.map((line) => h("p.small.muted.text", line)),
    run.progress.length > 0 && h("p.notice.text", run.progress.join(" ")),
    run.others.length > 0 && otherMetrics(run),
    runFacts(run),
  );
}

/** The ids of the runs whose other metrics are unfolded. A redraw leaves them so. */
const unfolded = new Set();

function otherMetrics({ id, others }) {
  const row = ([name, value, interval, size]) =>
    h(
      "tr",
      h("td.text", name),
      h("td.number", h("strong", value), " ", h("span.muted", interval)),
      h("td.number.muted", size),
    );
  const table = h("table.metrics", h("tbody", others.map(row)));
  const details = folded(counted(others.length, "other metric"), table, unfolded.has(id));
  details.addEventListener("toggle", () => unfolded[details.open ? "add" : "delete"](id));
  return details;
}

function filterBar({ runs, groups }) {
  const given = params();
  const set = (changes) => go(urlWith({ ...changes, page: null }));
  const select = (id, label, options, value, change) =>
    h(
      "label.field",
      h("span.clip", label),
      h(
        "select",
        {
          id,
          "aria-label": label,
          class: value && "set",
          onchange: (event) => change(event.target.value),
        },
        options.map(([each, text]) => h("option", { value: each, selected: each === value }, text)),
      ),
    );
  const simple = (name, label, options) =>
    select(name, label, options, given.get(name) ?? "", (value) => set({ [name]: value }));
  const group = ([column, values], n) => {
    const own = (pair) => pair.startsWith(`${column}=`);
    const options = values.map(([value, count]) => [`${column}=${value}`, `${value} (${count})`]);
    return select(
      `group-${n}`,
      column,
      [["", "All"], ...options],
      given.getAll("group").find(own),
      (pair) => set({ group: [...given.getAll("group").filter((each) => !own(each)), pair] }),
    );
  };
  const scopes = [
    ["", "any run"],
    ["all", "every run"],
    ...runs.map((run, n) => [run.id, `${n + 1}: ${run.name}`]),
  ];
  if (searchTimer === null) search.value = given.get("text") ?? "";
  return h(
    "div.filters",
    { role: "search" },
    h("label.field.search", h("span", "Search"), search),
    Object.entries(groups).map(group),
    simple("outcome", "Result", [
      ["", "All"],
      ["right", "right"],
      ["partly", "partly right"],
      ["wrong", "wrong"],
    ]),
    simple("status", "Status", [["", "All"], ...STATUSES.map((status) => [status, status])]),
    runs.length > 1 && simple("scope", "Holds for", scopes),
  );
}

function filterToggle(name, label) {
  const on = params().has(name);
  const onclick = () => go(urlWith({ [name]: !on, page: null }));
  return h("button", { id: name, "aria-pressed": String(on), onclick }, label);
}

function itemTable({ runs, rows }) {
  const pictured = rows.some((row) => row.pictured_in);
  const head = h(
    "tr",
    h("th", { colspan: pictured ? 2 : 1 }, "Item"),
    h("th", "Gold"),
    runs.map((run, n) =>
      h(
        "th.answer",
        h("div.row", runMark(n, run.name), h("span.clip", { title: run.name }, run.name)),
      ),
    ),
  );
  const line = (row) => {
    const href = urlWith({ item: row.id, page: null });
    return h(
      "tr.link",
      { onclick: (event) => event.target.closest("a") || go(href) },
      pictured && h("td.thumb", thumbnail(row)),
      h(
        "td.asked",
        h("a.lines", { href }, row.question || row.id),
        h(
          "div.small.muted.clip",
          row.flagged && [chip("flagged"), " "],
          [row.question && row.id, ...row.groups].filter(Boolean).join(" · "),
        ),
      ),
      h("td.wide.gold", h("div.lines", row.gold[0] ?? "–")),
      row.cells.map((cell, n) =>
        h(
          "td.answer",
          runs.length > 1 && runMark(n, runs[n].name),
          answerCell(cell),
          cell?.other_question && h("div.small.muted", "to another question"),
        ),
      ),
    );
  };
  return h("div.card.flush", h("table.items", h("thead", head), h("tbody", rows.map(line))));
}

function thumbnail(row) {
  if (!row.pictured_in) return h("div");
  const address = { run: row.pictured_in, item: row.pictured_as, small: 1 };
  const src = `/picture?${new URLSearchParams(address)}`;
  return h(
    "div",
    h("img", { src, alt: "", loading: "lazy", onerror: (event) => event.target.remove() }),
  );
}

function answerCell(cell) {
  if (!cell) return h("span.muted", "–");
  const { answer } = cell;
  if (!answer) return chip(cell.status === "answered" ? cell.outcome : cell.status);
  const shown = chip(cell.outcome, answer);
  shown.title = `${cell.outcome}: ${answer}`;
  return shown;
}
