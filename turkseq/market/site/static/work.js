// The labelling page: joins the item form (../form/) to the queue of items, or to a quiz.

import { askForComment, loadRecord, onRecord, openMessages } from "./dialogs.js";
import { frameField } from "./frame.js";
import { tabStorage } from "./outbox.js";
import { Queue } from "./queue.js";
import { Quiz } from "./quiz.js";
import { $, renderStatus, renderTime } from "./status.js";

const { worker, problemField, quiz, sitting } = $("#task").dataset;
const inSitting = sitting !== undefined;
const form = new ItemForm($("#task"), (fields, words) => {
  form.item.given = fields; // for an undo
  answer(fields, `You chose “${words}”.`);
});
const problem = (name) => () => answer({ [problemField]: [name] }, `You chose “${name}”.`);
const buttons = {
  cannotTell: form.answerAction("Cannot tell", ["C"], problem("cannot tell")),
  broken: form.answerAction("Broken item", ["B"], problem("broken item")),
  skip: form.answerAction("Skip", ["S"], () => answer(null, "Skipped.")),
  keep: form.action("Keep my answer", ["Escape"], keepEarlierAnswer),
  comment: form.action("Comment", ["M"], commentOnShown),
  reload: form.action("Reload the form", [], () => ($("#item iframe").src += "")),
  undo: form.action("Undo", ["Z", "Backspace", "Control+Z"], () => queue.undo()),
};
buttons.skip.id = "skip";
buttons.undo.id = "undo";
$("footer").append(buttons.undo);
$("#actions").append(element("span", { id: "time", role: "timer" }), element("span", { id: "reward" }));

const view = { changed: render, prepare, isBegun: () => form.isBegun };
const queue = quiz ? new Quiz(view, worker, JSON.parse(quiz)) : new Queue(view, worker);
const tallQuestions = new Set();
let shownAt = 0;
let leaving = false;
let unsentBefore = 0;

function prepare(item) {
  item.seconds = 0;
  item.key = `${worker} ${item.assignment ?? item.place}`;
  item.comment ??= tabStorage[`comment ${item.key}`];
  if (item.frame) {
    // A frame that loads again may have posted its own form.
    item.fields = [frameField(item, answer, () => (queue.state === "paused" ? queue.resume() : queue.sync()))];
  }
  form.preload(item);
}

function answer(fields, said) {
  queue.answer(fields, form.item.seconds + (performance.now() - shownAt) / 1000, said);
}

function render() {
  const { unsent, refused } = queue.outbox;
  if (queue.figures?.over && !unsent.length && !refused.length) {
    if (!leaving) location.replace("/sitting"); // once only: leaving the page renders it again
    leaving = true;
    return;
  }
  const item = queue.items[0] ?? null;
  if (item !== form.item) show(item);
  buttons.undo.hidden = !queue.last;
  renderStatus(queue);
  if ($("#record").open && unsent.length < unsentBefore) loadRecord(worker);
  unsentBefore = unsent.length;
}

function show(item) {
  if (form.item) form.item.seconds += (performance.now() - shownAt) / 1000;
  shownAt = performance.now();
  form.show(item, item?.given);
  if (!item) return;
  const framed = Boolean(item.frame); // a job's form has its own buttons and comment box
  document.title = item.title;
  $("#task").classList.toggle("framed", framed);
  $("#task").classList.toggle("brief", !framed && isBrief(item));
  $("#reward").textContent = item.reward && !item.correction ? `${item.reward} each` : "";
  buttons.cannotTell.hidden = buttons.comment.hidden = framed || Boolean(quiz);
  buttons.broken.hidden = framed;
  buttons.skip.hidden = inSitting || Boolean(quiz || item.correction);
  buttons.keep.hidden = !item.correction;
  buttons.reload.hidden = !framed;
  buttons.comment.classList.toggle("unread", Boolean(item.comment));
}

// Once a job has needed the taller page it keeps it, so that the buttons stay where they are.
function isBrief({ title, fields, questions, instructions }) {
  const length = fields.reduce((sum, field) => sum + (/image|video|html/.test(field.kind) ? Infinity : field.value.length + 80), 0);
  const options = questions.flatMap((question) => question.options).reduce((sum, { description }) => sum + 30 + description.length, 0);
  if (length + instructions.length + options > 600) tallQuestions.add(title);
  return !tallQuestions.has(title);
}

function keepEarlierAnswer() {
  form.dropDraft();
  queue.keepEarlierAnswer();
}

function commentOnShown() {
  const { item } = form;
  askForComment(item, (text) => {
    item.comment = tabStorage[`comment ${item.key}`] = text;
    buttons.comment.classList.toggle("unread", Boolean(text));
    if (item.correction) queue.commentOn(item, text);
  });
}

function openQuiz() {
  location.assign(`/quiz/${queue.figures.quiz.type}`);
}

$("#resume").onclick = ({ detail }) => {
  if (detail > 1) return; // the rest of a double click on an answer
  if (quiz) queue.handIn();
  else if (queue.state === "paused") queue.resume();
  else openQuiz();
};
$("#refusals button").onclick = () => {
  queue.outbox.refused.forEach((entry) => queue.outbox.settle(entry, null));
  render();
};
$("#open-quiz").onclick = openQuiz;
$("#open-messages").onclick = () => openMessages(queue).then(render);
$("#open-record").onclick = () => {
  $("#record").showModal();
  queue.flush();
  loadRecord(worker);
};
onRecord(
  worker,
  (item) => queue.reopen(item),
  (item) => askForComment(item, (text) => queue.commentOn(item, text)),
);
// Back to the item, or Space would open the dialog again.
addEventListener("close", () => document.querySelector("dialog[open]") ?? ($("#item iframe") ?? $("#item")).focus(), true);

setInterval(() => renderTime(queue), 1000);
addEventListener("pagehide", () => queue.leave([], form.isBegun));
addEventListener("pageshow", () => queue.resume());
for (const change of ["online", "offline"]) addEventListener(change, () => queue.flush());
addEventListener("beforeunload", (event) => queue.trouble && queue.outbox.unsent.length && event.preventDefault());
// A phone may drop a hidden page without another word.
document.addEventListener("visibilitychange", () => (queue.last || !document.hidden) && queue.flush());
