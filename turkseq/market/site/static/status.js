// All that the labelling page says around the item: the figures, what is saved, and why there is no work.

import { storage } from "./outbox.js";

const HURRY_SECONDS = 60; // the time left is shown from here on, and always for a requester's form
const RESTS = {
  loading: { heading: "Loading", text: "", waiting: true },
  sending: { heading: "Sending your answers", text: "", waiting: true },
  unreachable: { heading: "The site cannot be reached", text: "This page carries on by itself when it can.", waiting: true },
  paused: { heading: "Paused", text: "Your items went back to the others while you were away.", action: "Continue" },
  "signed out": { heading: "You are signed out", text: "Your link no longer works. Ask for a new one." },
  "someone else": {
    heading: "Someone else has signed in",
    text: "Their link was opened in this browser. Open your own link again to carry on.",
  },
  "quiz open": { heading: "A quiz comes first", text: "There is work for people who pass a short quiz.", action: "Take the quiz" },
  "quiz marked": { heading: "Your quiz is marked", text: "", action: "See your result" },
  "quiz done": { heading: "That was the last question", text: "You can undo any answer until you hand the quiz in.", action: "Hand it in" },
};
const CARRY_ON = "You are paid when you finish the sitting, and your saved answers count towards it.";
const SITTING_RESTS = {
  unreachable: {
    ...RESTS.unreachable,
    text: `Keep this page open: it carries on by itself. ${CARRY_ON} If the site stays away, message the researcher on Prolific: you are owed a share of the pay for those answers.`,
  },
  paused: { ...RESTS.paused, text: `${RESTS.paused.text} ${CARRY_ON}` },
  "signed out": {
    heading: "The study is open somewhere else",
    text: `Carry on in that browser, or open the study from Prolific again to carry on here. ${CARRY_ON}`,
  },
  "someone else": { ...RESTS["someone else"], text: `Open the study from Prolific again to carry on. ${CARRY_ON}` },
};

export const $ = (selector) => document.querySelector(selector);
const rests = "sitting" in $("#task").dataset ? { ...RESTS, ...SITTING_RESTS } : RESTS;

// Screen readers repeat a live region whenever it is written to.
function write(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

function answers(count) {
  return count === 1 ? "1 answer is" : `${count} answers are`;
}

export function renderStatus(queue) {
  const { unsent, refused } = queue.outbox;
  const given = unsent.filter(({ answer }) => answer.fields || answer.correction);
  $("#rest").hidden = queue.items.length > 0;
  if (!queue.items.length) renderRest(restOf(queue));
  if (queue.figures) renderFigures(queue, given);
  renderRefusals(refused);
  renderNote(queue, given.length, refused.length);
  renderTime(queue);
}

function restOf({ state, trouble, figures, outbox }) {
  if (trouble && (state === "working" || state === "loading")) return rests.unreachable;
  if (state !== "working") return rests[state];
  if (outbox.unsent.length) return rests.sending;
  if (figures.quiz) return rests[figures.quiz.marked ? "quiz marked" : "quiz open"];
  return figures.over ? { heading: "Your sitting is over", text: "" } : figures.standing;
}

function renderRest({ heading, text, action = "", waiting }) {
  document.title = heading;
  write("#rest h1", heading);
  write("#rest p", text);
  $("#rest .dots").hidden = !waiting;
  const changed = $("#resume").textContent !== action;
  write("#resume", action);
  $("#resume").hidden = !action;
  if (action && (changed || document.activeElement === document.body)) $("#resume").focus();
}

function renderFigures({ figures, signedOut }, given) {
  const { labels, progress, earned, awaited, messages, quiz } = figures;
  const coming = signedOut ? 0 : given.filter(({ answer }) => !answer.correction).length;
  write("#labels", (labels + coming).toLocaleString("en"));
  write("#earned", earned ?? "");
  $("#earnings").hidden = !earned;
  write("#awaited", awaited ? `${awaited} to be approved` : "");
  $("#progress").style.visibility = progress ? "" : "hidden";
  if (progress) [$("#progress").max, $("#progress").value] = [progress[1], progress[0]];
  write("#open-quiz", quiz?.marked ? "Quiz result" : "Take a quiz");
  $("#open-quiz").hidden = !quiz;
  $("#open-messages").hidden = !messages;
  $("#open-messages").classList.toggle("unread", messages > Number(storage.messagesRead ?? 0));
}

// They stay until the person has dismissed them.
function renderRefusals(refused) {
  $("#refusals").hidden = !refused.length;
  write("#refusals p", refused.map(({ about, refusal }) => `Not saved: your answer to “${about}”. ${refusal}`).join("\n"));
}

function renderNote(queue, unsent, refused) {
  const [item] = queue.items;
  const warning = warningOf(queue, unsent);
  const saved = !unsent && !refused && queue.figures?.labels ? "Your answers are saved." : "";
  const changing = item?.correction && "You are changing an earlier answer.";
  write("#note", warning || changing || (queue.last?.said ?? queue.description ?? (unsent ? "Saving…" : saved)));
  $("#note").classList.toggle("warning", Boolean(warning));
  // A page on another host posts its own form, which would be lost.
  $("#task").classList.toggle("cut-off", Boolean(queue.trouble && item?.frame?.url));
}

function warningOf({ trouble, signedOut, outbox, items }, unsent) {
  if (signedOut && unsent) {
    return `${answers(unsent)} not saved. If you sign in again in this browser, we try once more.`;
  }
  if (trouble && unsent) {
    const kept = outbox.durable ? "kept in this browser" : "kept only while this page stays open";
    return `${trouble} ${answers(unsent)} not saved yet: ${kept}, and sent as soon as possible.`;
  }
  if (trouble && items[0]?.frame?.url) return `${trouble} Wait before you submit. If you just did, it is not saved: reload the form.`;
  return trouble;
}

export function renderTime({ items: [item], state }) {
  const left = Math.round((item?.deadline - Date.now()) / 1000);
  const late = state === "paused" || left <= 0;
  const clock = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`;
  $("#time").hidden = !(left <= (item?.frame || late ? Infinity : HURRY_SECONDS));
  $("#time").classList.toggle("warning", late || left <= HURRY_SECONDS);
  write("#time", late ? "Time is up. Your answer still counts if the item is still free." : clock);
}
