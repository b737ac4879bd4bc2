// The filter, and links to an entry. All that it knows, it reads from the page as text.

/** @template {HTMLElement} T @param {string} id @param {new () => T} type */
function control(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new TypeError(`the page has no #${id}`);
  return found;
}

const form = control("filter", HTMLFormElement);
const text = control("text", HTMLInputElement);
const status = control("status", HTMLSelectElement);
const tag = control("tag", HTMLSelectElement);
const shown = control("shown", HTMLOutputElement);

/** @param {Element} row @param {string} selector */
const texts = (row, selector) => Array.from(row.querySelectorAll(selector), (part) => part.textContent ?? "");

const entries = Array.from(document.querySelectorAll("details"), (row) => ({
  row,
  status: row.dataset.status ?? "",
  tags: texts(row.firstElementChild ?? row, "i"),
  /** Made at the first search. */
  words: "",
}));
const groups = document.querySelectorAll("section, .batch");

/** @param {HTMLSelectElement} select @param {string[]} values */
function offer(select, values) {
  const counts = new Map();
  for (const value of values.sort()) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const [value, count] of counts) select.add(new Option(`${value} (${count})`, value));
  select.hidden = counts.size === 0;
}

function applyFilter() {
  const wanted = text.value.toLowerCase().split(/\s+/).filter(Boolean);
  const filled = new Set();
  let count = 0;
  for (const entry of entries) {
    if (wanted.length > 0) {
      entry.words ||= texts(entry.row, "summary :is(span, i), .place code, .message").join(" ").toLowerCase();
    }
    const matches =
      (!status.value || entry.status === status.value) &&
      (!tag.value || entry.tags.includes(tag.value)) &&
      wanted.every((word) => entry.words.includes(word));
    entry.row.toggleAttribute("hidden", !matches);
    if (!matches) continue;
    filled.add(entry.row.parentElement).add(entry.row.closest("section"));
    count += 1;
  }
  for (const group of groups) group.toggleAttribute("hidden", !filled.has(group));
  shown.value = `${count} of ${entries.length}`;
}

function clearFilter() {
  form.reset();
  applyFilter();
}

/** @param {boolean} open */
function openShown(open) {
  for (const { row } of entries) if (!row.hidden) row.open = open;
}

function followLink() {
  const row = document.getElementById(location.hash.slice(1));
  if (!(row instanceof HTMLDetailsElement)) return;
  if (row.hidden) clearFilter();
  row.open = true;
  row.scrollIntoView();
}

offer(status, entries.map((entry) => entry.status));
offer(tag, entries.flatMap((entry) => entry.tags));
form.hidden = entries.length === 0;
form.addEventListener("input", applyFilter);
form.addEventListener("submit", (event) => event.preventDefault());
control("open", HTMLButtonElement).addEventListener("click", () => openShown(true));
control("close", HTMLButtonElement).addEventListener("click", () => openShown(false));
addEventListener("hashchange", followLink);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") clearFilter();
  if (event.key !== "/" || event.target === text || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  text.focus();
});
applyFilter();
followLink();
