// Takes an expert's answers one item at a time. An item stays on show until its answer is stored.

import { warn } from "./console.js";

const FETCH_AHEAD = 10; // items. A large job is fitted anew for each batch, which takes seconds
const UNREACHABLE = "The console does not answer. Try again once “turkseq run” is running.";

const $ = (id) => document.getElementById(id);
const root = $("form");
const isSingle = "single" in root.dataset;
const form = new ItemForm(root, answer);

const items = []; // all that this page has been given, in order
const answers = new Map(); // by key
let place = 0;
let counts = { done: 0, left: 0 };
let busy = false;

if (!isSingle) {
  form.answerAction("Skip", ["S"], () => whenFree(() => go(place + 1)));
  form.action("Back", ["Z", "Control+Z"], () => whenFree(() => go(Math.max(0, place - 1))));
}
$("reopen").onclick = () => whenFree(() => go(items.length - 1));
whenFree(() => go(0));

async function whenFree(step, failure = "") {
  if (busy) return;
  busy = true;
  try {
    await step();
    warn(null);
  } catch (error) {
    warn(`${failure} ${error.message}`.trim());
  } finally {
    busy = false;
  }
}

async function call(address, body) {
  const options = { method: body ? "POST" : "GET", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address, options).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok || !reply) throw new Error(reply?.message ?? UNREACHABLE);
  return reply;
}

async function answer(fields) {
  const { key, mark } = form.item;
  let saved = false;
  await whenFree(async () => {
    await call(root.dataset.answer, { mark, fields });
    saved = true;
    if (!answers.has(key)) counts = { done: counts.done + 1, left: counts.left - 1 };
    answers.set(key, fields);
  }, "That answer is not saved.");
  if (saved && isSingle) location.assign($("back").href);
  else if (saved) await whenFree(() => go(place + 1), "Your answer is saved.");
}

async function go(to) {
  if (to >= items.length) await fetchMore();
  else if (to === items.length - FETCH_AHEAD && counts.left > items.length - answers.size) fetchMore().catch(() => null);
  place = Math.min(to, items.length);
  const item = items[place];
  const panel = item ? (item.outside.length ? "outside" : null) : "finished";
  for (const id of ["loading", "outside", "finished"]) $(id).hidden = id !== panel;
  form.show(panel ? null : item, answers.get(item?.key));
  if (items[place + 1]) form.preload(items[place + 1]);
  $("hosts").textContent = item?.outside.join(", ");
  $("count").textContent = `${counts.done.toLocaleString()} answered · ${counts.left.toLocaleString()} left`;
  $("tally").textContent = counts.left ? "The items that you skipped wait for your next visit." : "No item is waiting.";
  $("reopen").hidden = !items.length;
}

async function fetchMore() {
  const address = new URL(root.dataset.queue, location.href);
  address.searchParams.set("skipped", items.length - answers.size);
  const answered = answers.size;
  const { items: waiting, done, left } = await call(address);
  items.push(...waiting.filter(({ key }) => !items.some((seen) => seen.key === key)));
  if (answers.size === answered) counts = { done, left };
}
