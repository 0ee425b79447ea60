// One item, with its neighbours under the current filters.
"use strict";

/** Stays as it was last left, from item to item. */
let promptsOpen = false;

function itemView(data) {
  const { item } = data;
  const list = urlWith({ item: null, page: data.page > 1 && data.page });
  const [back, on] = [data.previous, data.next].map((id) => id !== null && urlWith({ item: id }));
  const moves = arrows(back, on, "item");
  const position = data.at && `${withCommas(data.at)} of ${withCommas(data.matching)}`;
  const flag = () => toggleFlag(params().get("runs"), item.id, data.flagged);
  return {
    title: `${item.id} · ${data.benchmark}`,
    live: data.live,
    keys: { ...moves.keys, Escape: () => go(list), "!": flag },
    content: [
      h(
        "div.row",
        h(
          "h1.crumbs.text",
          h("a", { href: list }, data.benchmark),
          h("span.muted", " / "),
          item.id,
        ),
        flagButton(data.flagged, flag),
        h("div.row", position && h("span.muted.small", position), moves.links()),
      ),
      renderItem(item, { extra: (run, n) => promptPart(data.prompts[n]) }),
    ],
  };
}

function flagButton(flagged, onclick) {
  const text = flagged ? "Gold is flagged as wrong" : "Flag wrong gold";
  return h("button", { id: "flag", "aria-pressed": String(flagged), onclick }, text, h("kbd", "!"));
}

async function toggleFlag(runs, item, flagged) {
  if (await save("/api/flag", { runs, item, flagged: !flagged })) await load();
}

function promptPart(prompt) {
  if (!prompt) return null;
  if (prompt.unknown) return h("p.small.muted", `Prompt unknown: ${prompt.unknown}.`);
  const part = (each) => (each.image ? h("span.tag.image", each.image) : each);
  const settings = Object.entries(prompt.settings).filter(([, value]) => value !== null);
  const details = folded(
    "Exact prompt",
    h(
      "div.prompt",
      prompt.messages.map(({ role, content }) => [
        h("h4", role),
        h("pre.quote", content.map(part)),
      ]),
      prompt.continuations.length > 0 && [
        h("h4", "ranked"),
        prompt.continuations.map((text) => h("pre.quote", text)),
      ],
      h(
        "p.small.muted.text",
        settings.map(([name, value]) => `${name} ${JSON.stringify(value)}`).join(" · "),
      ),
    ),
    promptsOpen,
  );
  details.addEventListener("toggle", () => (promptsOpen = details.open));
  return details;
}
