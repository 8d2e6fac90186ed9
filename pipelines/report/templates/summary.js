const AT_ONCE = 100;
const byId = (id) => document.getElementById(id);
const controls = ["search", "outcome", "crawl", "order"].map(byId);
const pages = JSON.parse(byId("data").textContent);
const orders = {
  certainty: (page) => Math.abs((page.score ?? 2) - 0.5),
  length: (page) => (page.isStored ? (page.length ?? 0) : Number.MAX_SAFE_INTEGER),
};
let matches = [];

pages.forEach((page, number) => {
  page.number = number;
  page.address = page.readable ?? page.url;
  page.isUnstored = page.outcome === "non-topic" && !page.isStored;
  page.isOutdated = page.cause && page.isStored;
  const { url, readable, title, cause, detail, reason, facts, attachments } = page;
  page.head = [url, readable, title, cause, detail, reason, facts, attachments].join(" ").toLowerCase();
});

// 0 for the very URL, 1 for a match outside the text, 2 for one that needs the text, and -1 for none.
function rankOf(page, query, words) {
  if (query === page.url || query === page.address) return 0;
  const missing = words.filter((word) => !page.head.includes(word));
  if (!missing.length) return 1;
  page.lowerText ??= (page.text ?? "").toLowerCase();
  return missing.every((word) => page.lowerText.includes(word)) ? 2 : -1;
}

function findMatches() {
  const [search, outcome, crawl, order] = controls.map((control) => control.value);
  const query = search.trim();
  const words = query.toLowerCase().split(/\s+/).map((word) => (word.includes("://") ? word.split("#")[0] : word));
  const hasOutcome = (page) => !outcome || (outcome === "doubt" ? page.doubt : page.outcome === outcome);
  const chosen = pages.filter((page) => hasOutcome(page) && (!crawl || page.crawl === crawl));
  for (const page of chosen) page.rank = rankOf(page, query, words);
  const key = orders[order] ?? ((page) => page.rank);
  return chosen.filter((page) => page.rank >= 0).sort((one, other) => key(one) - key(other));
}

function draw(page) {
  const row = byId("row").content.firstElementChild.cloneNode(true);
  for (const part of row.querySelectorAll("[data-if]")) if (!page[part.dataset.if]) part.remove();
  for (const part of row.querySelectorAll("[data-field]")) part.textContent = page[part.dataset.field] ?? "";
  row.querySelector("a")?.setAttribute("href", page.url);
  row.classList.add(page.outcome);
  row.dataset.number = page.number;
  return row;
}

function drawMore(count) {
  const drawn = byId("rows").children.length;
  byId("rows").append(...matches.slice(drawn, drawn + count).map(draw));
  byId("more").hidden = drawn + count >= matches.length;
}

function update(count = AT_ONCE, opened = null) {
  matches = findMatches();
  byId("rows").replaceChildren();
  drawMore(count);
  for (const [at, row] of [...byId("rows").children].entries()) {
    row.open = opened ? opened.includes(matches[at].number) : matches[at].rank === 0;
  }
  byId("found").value = `${matches.length.toLocaleString("en")} found`;
  byId("nothing").hidden = matches.length > 0;
}

// The address holds the controls' values, and the history holds the open rows, so Back gives the same view again.
function remember() {
  const values = new URLSearchParams(controls.filter(({ value }) => value).map(({ id, value }) => [id, value]));
  const opened = [...document.querySelectorAll("#rows [open]")].map((row) => Number(row.dataset.number));
  history.replaceState({ count: byId("rows").children.length, opened }, "", `#${values}`);
}

function restore() {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const control of controls) {
    control.value = values.get(control.id) ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  update(history.state?.count || AT_ONCE, history.state?.opened);
}

for (const control of controls) {
  control.addEventListener("input", () => {
    update();
    remember();
  });
}
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    history.pushState(null, "", link.hash);
    restore();
    byId("list").scrollIntoView();
    byId("list").firstElementChild.focus();
  });
}
byId("more").addEventListener("click", () => {
  const last = byId("rows").lastElementChild;
  drawMore(AT_ONCE);
  last.nextElementSibling.firstElementChild.focus();
});
byId("list").addEventListener("click", remember);
addEventListener("popstate", restore);
restore();
