// Walks through `sheet`. Each answer is kept under its own row's mark, so that two tabs add to each other.
const items = sheet.rows.map((row) => ({ ...row, instructions: sheet.instructions, key: row.mark }));
const part = (id) => document.getElementById(id);
const place = ({ mark }) => `answer to ${mark}`;
const unkept = new Map(); // answers that the browser would not store
let at = 0; // the item on show, or `items.length` at the end

// The form's fields and the same in words, or null.
function answerTo(item) {
  if (unkept.has(item)) return unkept.get(item);
  try {
    return JSON.parse(localStorage.getItem(place(item)));
  } catch {
    return null; // storage is blocked
  }
}

// Null clears the answer.
function keep(item, answer) {
  try {
    if (answer === null) localStorage.removeItem(place(item));
    else localStorage.setItem(place(item), JSON.stringify(answer));
    unkept.delete(item);
  } catch {
    unkept.set(item, answer);
    part("unkept").hidden = false;
  }
}

function firstUnanswered(from) {
  const found = items.findIndex((item, n) => n >= from && answerTo(item) === null);
  return found < 0 ? items.length : found;
}

function go(to) {
  at = to;
  const item = items[at] ?? null;
  previous.disabled = at === 0;
  clear.disabled = !item || answerTo(item) === null;
  form.show(item, (item && answerTo(item)?.fields) || {});
  part("end").hidden = Boolean(item);
  part("rows").selectedIndex = at;
  showProgress();
  if (!item) part("summary").focus();
  if (items[at + 1]) form.preload(items[at + 1]);
}

function showProgress() {
  const answers = items.map(answerTo);
  const left = answers.filter((answer) => answer === null).length;
  part("progress").textContent = `${items.length - left} of ${items.length} answered`;
  part("summary").textContent = left ? `That was the last item. You left ${left} unanswered.` : "Every item is answered.";
  answers.forEach((answer, n) => {
    const option = part("rows").options[n];
    const text = answer === null ? `Item ${n + 1}` : `Item ${n + 1}: ${answer.words}`;
    if (option.textContent !== text) option.textContent = text;
  });
}

// An answer as a table holds it: the names of the chosen options, joined by bars.
function cell({ field, options }, answer) {
  const names = new Map(options);
  const values = new Map(Object.entries(answer?.fields ?? {})).get(field) ?? [];
  return values.map((value) => names.get(value) ?? value).join("|") || null;
}

function save() {
  const lines = items.map((item) => {
    const cells = Object.fromEntries(sheet.columns.map((column) => [column.name, cell(column, answerTo(item))]));
    return `${JSON.stringify({ task: item.task, ...cells, [sheet.markColumn]: item.mark })}\n`;
  });
  element("a", { href: URL.createObjectURL(new Blob(lines)), download: sheet.fileName }).click();
}

const form = new ItemForm(part("form"), (fields, words) => {
  keep(items[at], { fields, words });
  go(firstUnanswered(at + 1));
});
const previous = form.action("Previous", ["ArrowLeft"], () => go(Math.max(0, at - 1)));
form.action("Next", ["ArrowRight"], () => go(at + 1));
const clear = form.action("Clear answer", ["Delete", "Backspace"], () => {
  keep(items[at], null);
  form.dropDraft();
  go(at);
});

items.forEach(() => part("rows").append(element("option")));
part("rows").append(element("option", {}, "The end"));
part("rows").onchange = (event) => go(event.target.selectedIndex);
part("back").onclick = () => go(Math.min(firstUnanswered(0), items.length - 1));
document.querySelectorAll(".save").forEach((button) => (button.onclick = save));
addEventListener("storage", ({ key }) => (items[at] && key === place(items[at]) ? go(at) : showProgress()));
addEventListener("beforeunload", (event) => unkept.size && event.preventDefault());
go(firstUnanswered(0));
