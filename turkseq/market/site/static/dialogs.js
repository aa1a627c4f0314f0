// The labelling page's dialogs: a comment, the requester's messages, and the worker's own record.

import { storage } from "./outbox.js";
import { $ } from "./status.js";

const UNREACHABLE = "This cannot be shown just now. Please try again in a moment.";

// Calls `saved` with the new text, unless the person cancels.
export function askForComment(item, saved) {
  const box = $("#comment textarea");
  box.value = item.comment ?? "";
  $("#comment form").onsubmit = ({ submitter }) => submitter.value === "save" && saved(box.value);
  $("#comment").showModal();
}

$("#comment textarea").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("#comment [value=save]").click();
};

async function fetched(path) {
  const response = await fetch(path).catch(() => null);
  return response?.ok ? response : null;
}

export async function openMessages(queue) {
  const messages = await (await fetched("/messages"))?.json();
  const parts = messages?.flatMap(({ subject, text }) => [element("h2", {}, subject), element("p", {}, text)]);
  $("#messages div").replaceChildren(...(parts ?? [UNREACHABLE]));
  $("#messages").showModal();
  if (messages) storage.messagesRead = queue.figures.messages;
}

export async function loadRecord(worker) {
  $("#record > div").innerHTML = (await (await fetched(`/record?worker=${worker}`))?.text()) ?? UNREACHABLE;
}

// `change` and `comment` are called with the item whose button was pressed. The list holds too little to show it.
export function onRecord(worker, change, comment) {
  $("#record > div").onclick = async ({ target }) => {
    if (!target.matches("button")) return;
    const listed = JSON.parse(target.closest("li").dataset.item);
    const item = target.name === "change" ? await (await fetched(`/record/${listed.assignment}?worker=${worker}`))?.json() : listed;
    if (!item) return void ($("#record > div").textContent = UNREACHABLE);
    $("#record").close();
    (target.name === "change" ? change : comment)(item);
  };
}
