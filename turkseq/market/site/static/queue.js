// The items that this page holds, and its exchanges with the server. No DOM here.

import { Outbox } from "./outbox.js";

const UNDO_MS = 3000;
const FRAME_MS = 400; // for which a submitted frame stays, so that a second click lands on it and not on the next
const ORPHAN_MS = 5000; // after which any tab may send an answer that this one has held back
const HEARTBEAT_MS = 5000;
const RETRY_MS = 2000;
const TIMEOUT_MS = 20000;
const SIGN_OUTS = { SignedOut: "signed out", SomeoneElse: "someone else" };

export function post(path, message, options) {
  const body = JSON.stringify(message);
  return fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, ...options });
}

export class Queue {
  items = []; // the first is on show
  last = null; // the latest answer, while it can still be undone
  figures = null; // the server's latest reply
  state = "loading"; // then working, paused, or one of SIGN_OUTS
  trouble = ""; // why the server takes nothing just now

  #view;
  #worker;
  #tab;
  #heldBack; // the outbox's entry for the latest answer, until it may be sent
  #busy = false;
  #again = false;
  #syncTimer;
  #flushTimer;

  // `view` has changed(), prepare(item) and isBegun().
  constructor(view, worker) {
    this.#view = view;
    this.#worker = worker;
    this.outbox = new Outbox(worker);
    // Another tab has answered or sent something.
    addEventListener("storage", () => this.#dropAnswered());
  }

  get signedOut() {
    return Object.values(SIGN_OUTS).includes(this.state);
  }

  // Answers the item on show. Null for `fields` skips it.
  answer(fields, seconds, said) {
    const [item] = this.items;
    const { assignment, comment, correction, frame, about } = item;
    if (frame && this.#heldBack?.answer.assignment === assignment) return;
    this.#endDelay();
    const answer = { assignment, fields, seconds, comment, correction };
    this.#heldBack = { answer, about, made: Date.now(), due: Date.now() + ORPHAN_MS };
    this.outbox.put(this.#heldBack);
    // A requester's form stays until the server has it, since it may be refused as blank.
    if (!frame || !fields) this.items.shift();
    if (!frame) this.last = { item, said };
    if (this.state === "paused") this.#open();
    this.#flushTimer = setTimeout(() => this.flush(), frame ? FRAME_MS : UNDO_MS);
    this.#view.changed();
    if (!frame && (this.outbox.due.length || !this.items.length)) this.sync();
  }

  undo() {
    if (!this.last) return;
    if (this.#heldBack.due <= Date.now()) return this.flush(); // the page was frozen, and it may be sent already
    this.items.unshift(this.last.item);
    this.#endDelay(null);
    this.#view.changed();
  }

  // Shows an item that was answered before, in place of any other such.
  reopen(item) {
    this.#view.prepare(item);
    this.items = [Object.assign(item, { correction: true }), ...this.items.filter((other) => !other.correction)];
    this.#view.changed();
  }

  keepEarlierAnswer() {
    this.items.shift();
    this.#view.changed();
  }

  commentOn({ assignment, about }, comment) {
    const unsent = this.outbox.unsent.find((entry) => entry.answer.assignment === assignment);
    const answer = { ...unsent?.answer, assignment, comment, correction: true };
    this.outbox.put({ answer, about, made: Date.now(), due: 0 });
    this.flush();
  }

  // Ends the chance to undo.
  flush() {
    this.#endDelay();
    this.#view.changed();
    this.sync();
  }

  // Sends what is left and gives the items back, though those in `kept` stay on show. The request outlives the page.
  // A form that is `begun` stays this worker's, so that a reload finds it again.
  leave(kept = [], begun = false) {
    if (this.signedOut) return;
    this.#endDelay();
    this.items = kept;
    this.state = "paused";
    const answers = this.outbox.due.map((entry) => entry.answer);
    post("/work/leave", { worker: this.#worker, tab: this.#tab, answers, begun }, { keepalive: true }).catch(() => {});
    this.#view.changed();
  }

  resume() {
    this.#open();
    this.flush();
  }

  // One request at a time, so that replies cannot overtake each other.
  async sync() {
    if (this.signedOut || (this.state === "paused" && !this.outbox.unsent.length)) return;
    this.#again = this.#busy;
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#syncTimer);
    const began = performance.now();
    this.trouble = await this.#exchange().catch(() => "No connection to the site.");
    this.#busy = false;
    this.#view.changed();
    this.#syncTimer = setTimeout(() => this.sync(), this.#pause() - (performance.now() - began));
  }

  #open() {
    this.#tab = Math.random().toString(36).slice(2);
    this.state = "loading";
  }

  #pause() {
    if (this.trouble) return RETRY_MS;
    if (this.#again || this.outbox.due.length) return 0;
    const supplied = this.items.length > 1 || this.items[0]?.frame;
    return supplied || !this.figures ? HEARTBEAT_MS : 1000 * this.figures.poll;
  }

  // Lets the latest answer go to the server, or for null takes it back.
  #endDelay(changes = { due: 0 }) {
    if (this.#heldBack) this.outbox.settle(this.#heldBack, changes);
    clearTimeout(this.#flushTimer);
    this.last = this.#heldBack = null;
  }

  #unsentIds() {
    return this.outbox.unsent.map((entry) => entry.answer.assignment);
  }

  #dropAnswered() {
    const answered = this.#unsentIds();
    this.items = this.items.filter((item) => item.frame || !answered.includes(item.assignment));
    this.#view.changed();
  }

  // Returns what went wrong, if it is worth trying again.
  async #exchange() {
    const [entry] = this.outbox.due;
    const tab = this.#tab;
    const known = [...this.items.map((item) => item.assignment), ...this.#unsentIds()];
    const paused = this.state === "paused";
    const wait = this.state === "working" && !known.length;
    const visit = { worker: this.#worker, tab, answer: entry?.answer, known, wait, paused };
    const response = await post("/work", visit, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const reply = await response.json();
    if (response.ok) {
      if (entry) this.#delivered(entry, null);
      if (this.state !== "paused" && tab === this.#tab) this.#receive(reply, entry);
      else if (this.figures) this.figures.labels = reply.labels;
    } else if (reply.code in SIGN_OUTS) {
      this.#endDelay();
      this.state = SIGN_OUTS[reply.code];
      this.items = [];
    } else if (entry && reply.code && response.status < 500) {
      // Only the market's own refusal is final. Anything else, such as a proxy's error, is tried again.
      if (reply.code === "InvalidAnswer") this.outbox.settle(entry, { refusal: reply.message });
      else this.#delivered(entry, { refusal: reply.message });
      this.#again = true;
    } else {
      return reply.code === "StorageFailed" ? reply.message : "The site is not working just now.";
    }
    return "";
  }

  #delivered(entry, outcome) {
    this.outbox.settle(entry, outcome);
    this.items = this.items.filter((item) => !item.frame || item.assignment !== entry.answer.assignment);
  }

  #receive(reply, entry) {
    const [shown] = this.items;
    const holds = (item) => reply.holding.includes(item.assignment);
    this.state = "working";
    this.figures = reply;
    const freed = shown && reply.freed[shown.assignment];
    // A form may hold much work, which is still taken if the item stays free.
    if ((shown?.frame || this.#view.isBegun()) && (freed === "Abandoned" || (freed && !holds(shown)))) return this.leave([shown]);
    // The item's time ran out, so nobody is here: stop taking work from those who are.
    if (freed === "Abandoned" && !entry && !this.last) return this.leave();
    this.items = this.items.filter((item) => item.correction || holds(item));
    const had = [...this.items.map((item) => item.assignment), ...this.#unsentIds()];
    for (const item of reply.items.filter((item) => !had.includes(item.assignment))) {
      this.#view.prepare(item);
      this.items.push(item);
    }
    for (const item of this.items) item.deadline = Date.now() + 1000 * reply.seconds_left[item.assignment];
  }
}
