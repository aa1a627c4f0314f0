// The labelling page: shows the queue's state, and turns keys and clicks into answers.

import { element, itemElements } from "./items.js";
import { Queue } from "./queue.js";
import { Quiz } from "./quiz.js";

const CLASS_KEYS = "1234567890QWERTYUOADFGHJKLXVNM"; // every key that has no other meaning here
const WARNING_MS = 8000;
const RESTS = {
  loading: ["Loading", ""],
  working: ["Waiting for the next item", "There is nothing for you just now. This page carries on by itself when there is."],
  paused: ["Paused", "Your items went back to the others while you were away. Your answers are saved.", "Continue"],
  "signed out": ["You are signed out", "Your link no longer works. Ask for a new one."],
  "quiz open": ["A quiz comes first", "There is work for people who pass a short quiz.", "Take the quiz"],
  "quiz marked": ["Your quiz is marked", "", "See your result"],
  "quiz done": ["That was the last question", "You can undo any answer until you hand the quiz in.", "Hand it in"],
};

const $ = (selector) => document.querySelector(selector);
const view = { changed: render, warn, prepare };
const { quiz } = $("#task").dataset;
const queue = quiz ? new Quiz(view, JSON.parse(quiz)) : new Queue(view);
let shown = null;
let shownAt = 0;
let warning = "";
let warningTimer;

function prepare(item) {
  item.elements = itemElements(item);
  item.seconds = 0;
  // A frame that loads again has probably posted its form.
  if (item.frame) item.elements[0].onload = () => queue.sync();
}

function warn(text) {
  warning = text;
  clearTimeout(warningTimer);
  if (text) warningTimer = setTimeout(() => warn(""), WARNING_MS);
  renderNote();
}

// Screen readers repeat a live region whenever it is written to.
function write(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

function render() {
  if (queue.figures?.over) return leaveSitting();
  const item = queue.items[0] ?? null;
  $("#task").hidden = !item;
  $("#rest").hidden = Boolean(item);
  if (item !== shown) show(item);
  if (!item) renderRest();
  if (queue.figures) renderFigures(queue.figures);
  renderNote();
}

// Once only: leaving the page renders it again.
let leaving = false;
function leaveSitting() {
  if (!leaving) location.replace("/sitting");
  leaving = true;
}

function show(item) {
  const now = performance.now();
  if (shown) shown.seconds += (now - shownAt) / 1000;
  [shown, shownAt] = [item, now];
  document.title = item ? item.question : "Waiting";
  $("#item").replaceChildren(...(item?.elements ?? []));
  if (!item) return;
  $("#item").scrollTo(0, 0);
  $("#task").classList.toggle("framed", Boolean(item.frame));
  $("#task").classList.toggle("brief", isBrief(item));
  if ($("#question").textContent && $("#question").textContent !== item.question) {
    warn("The question has changed.");
  }
  write("#question", item.question);
  write("#reward", Number(item.reward) ? `${item.reward} each` : "");
  showInstructions(item);
  showClasses(item.classes ?? []);
  if (item.frame) item.elements[0].focus();
  playAudio();
}

// Once a job has needed the taller page it keeps it, so that the buttons stay where they are.
const tallQuestions = new Set();
function isBrief({ question, fields = [], classes = [], instructions }) {
  const length = fields.reduce((sum, field) => sum + (field.kind === "image" ? Infinity : field.value.length + 80), 0);
  if (length + instructions.length + 30 * classes.length > 600) tallQuestions.add(question);
  return !tallQuestions.has(question);
}

function showInstructions({ instructions, question, frame }) {
  $("#instructions").hidden = !instructions || instructions === question;
  if ($("#instructions p").textContent === instructions) return;
  $("#instructions p").textContent = instructions;
  $("#instructions").open = !frame;
}

// The buttons outlive the item, and so does the focus on one of them.
function showClasses(classes) {
  const group = $("#classes");
  if (group.dataset.classes === JSON.stringify(classes)) return;
  group.dataset.classes = JSON.stringify(classes);
  group.classList.toggle("many", classes.length > 5);
  group.classList.toggle("wordy", classes.some((name) => name.length > 14));
  group.replaceChildren(
    ...classes.map((name, index) => {
      const key = CLASS_KEYS[index];
      const button = element("button", { ariaKeyShortcuts: key ?? null }, element("bdi", {}, name));
      if (key) button.prepend(element("kbd", { ariaHidden: "true" }, key));
      button.onclick = () => {
        const loading = [...$("#item").querySelectorAll("img")].some((image) => !image.complete);
        if (!loading) answer(button, { [shown.answer_field]: [name] }, `You chose “${name}”.`);
      };
      return button;
    }),
  );
}

function restState() {
  const offer = queue.state === "working" && queue.figures?.quiz;
  return offer ? (offer.marked ? "quiz marked" : "quiz open") : queue.state;
}

function openQuiz() {
  location.assign(`/quiz/${queue.figures.quiz.type}`);
}

function renderRest() {
  const [title, text, action] = RESTS[restState()];
  write("#rest h1", title);
  write("#rest p", text);
  $("#rest .dots").hidden = Boolean(action) || queue.state === "signed out";
  const changed = $("#resume").textContent !== (action ?? "");
  write("#resume", action ?? "");
  $("#resume").hidden = !action;
  if (action && (changed || document.activeElement === document.body)) $("#resume").focus();
}

function renderFigures({ labels, earned, messages, quiz: offer }) {
  const done = labels + queue.unsent.filter((answer) => answer.fields).length;
  write("#labels", done.toLocaleString("en"));
  const total = Number(earned) + (queue.last?.answer.fields ? Number(queue.last.item.reward) : 0);
  write("#earned", total.toFixed(2));
  $("#earnings").hidden = !total;
  $("#round").value = done && ((done - 1) % $("#round").max) + 1;
  write("#open-quiz", offer?.marked ? "Quiz result" : "Take a quiz");
  $("#open-quiz").hidden = !offer;
  $("#open-messages").hidden = !messages;
  $("#open-messages").classList.toggle("unread", messages > Number(localStorage.messagesRead ?? 0));
}

function renderNote() {
  const trouble = queue.offline ? "No connection. Your answers are kept here, and sent when it returns." : warning;
  write("#note", trouble || (queue.last?.said ?? queue.description ?? ""));
  $("#note").classList.toggle("warning", Boolean(trouble));
  $("#undo").hidden = !queue.last;
}

function answer(button, fields, said) {
  if (!shown) return;
  button.classList.remove("chosen");
  void button.offsetWidth; // restarts the animation
  button.classList.add("chosen");
  const framed = shown.frame;
  queue.answer(fields, shown.seconds + (performance.now() - shownAt) / 1000, said);
  if (framed) queue.flush(); // nothing is preloaded behind a frame
}

function playAudio() {
  const audio = $("#item audio");
  if (!audio) return;
  audio.currentTime = 0;
  audio.play().catch(() => {}); // a browser refuses until the worker has pressed something
}

async function openMessages() {
  const messages = await (await fetch("/messages")).json();
  const parts = messages.flatMap(({ subject, text }) => [element("h2", {}, subject), element("p", {}, text)]);
  $("#messages div").replaceChildren(...parts);
  $("#messages").showModal();
  localStorage.messagesRead = queue.figures.messages;
  render();
}

function onKey(event) {
  if (event.repeat || event.altKey || $("#messages").open) return;
  // Digits go by position, since some layouts type them only with Shift.
  const key = /^Digit/.test(event.code) ? event.code.at(-1) : event.key === "Backspace" ? "Z" : event.key.toUpperCase();
  if ((event.ctrlKey || event.metaKey) && key !== "Z") return;
  const buttons = [...document.querySelectorAll("button[aria-keyshortcuts]")];
  const button = buttons.find((each) => each.getAttribute("aria-keyshortcuts") === key && each.offsetParent);
  if (button) button.click();
  else if (key === "I") $("#instructions").open = !$("#instructions").open;
  else if (key === "P") playAudio();
  else return;
  event.preventDefault();
}

for (const button of document.querySelectorAll("[data-problem]")) {
  const { problem } = button.dataset;
  button.onclick = () => answer(button, { [$("#task").dataset.problemField]: [problem] }, `You chose “${problem}”.`);
}
$("#skip").onclick = () => answer($("#skip"), null, "Skipped.");
$("#undo").onclick = () => queue.undo();
$("#resume").onclick = () => (quiz ? queue.handIn() : queue.state === "paused" ? queue.resume() : openQuiz());
$("#open-quiz").onclick = openQuiz;
$("#open-messages").onclick = openMessages;
addEventListener("keydown", onKey);
addEventListener("pagehide", () => queue.leave());
addEventListener("pageshow", () => queue.resume());
addEventListener("beforeunload", (event) => queue.offline && queue.unsent.length && event.preventDefault());
// A phone may drop a hidden page without another word.
document.addEventListener("visibilitychange", () => (queue.last || !document.hidden) && queue.flush());
