// The items that this page holds and the answers on their way to the server. No DOM here.

const UNDO_MS = 3000;
const HEARTBEAT_MS = 15000;
const RETRY_MS = 2000;
const TIMEOUT_MS = 30000;

export class Queue {
  items = []; // the first is on show
  last = null; // the latest answer, while it can still be undone
  outbox = []; // answers that are final but not yet acknowledged
  figures = null; // the server's latest count, earnings and messages
  state = "loading"; // then working, paused or signed out
  offline = false;

  #tab = Math.random().toString(36).slice(2);
  #busy = false;
  #again = false;
  #syncTimer;
  #undoTimer;

  // `view` has changed(), warn(text) and prepare(item).
  constructor(view) {
    this.view = view;
  }

  get unsent() {
    return [...this.outbox, ...(this.last ? [this.last.answer] : [])];
  }

  // Null for `fields` skips the item.
  answer(fields, seconds, said) {
    const item = this.items.shift();
    this.#finalise();
    this.last = { item, said, answer: { assignment: item.assignment, fields, seconds } };
    this.#undoTimer = setTimeout(() => this.flush(), UNDO_MS);
    this.view.changed();
    if (this.outbox.length || !this.items.length) this.sync();
  }

  undo() {
    if (!this.last) return;
    clearTimeout(this.#undoTimer);
    this.items.unshift(this.last.item);
    this.last = null;
    this.view.changed();
  }

  // Ends the chance to undo.
  flush() {
    this.#finalise();
    this.view.changed();
    this.sync();
  }

  // Sends what is left and gives the other items back. The request outlives the page.
  leave() {
    this.#finalise();
    this.items = [];
    this.state = "paused";
    this.#post("/work/leave", { answers: this.outbox }, { keepalive: true }).catch(() => {});
    this.view.changed();
  }

  resume() {
    this.#tab = Math.random().toString(36).slice(2);
    this.state = "loading";
    this.flush();
  }

  // One request at a time, so that replies cannot overtake each other.
  async sync() {
    if (this.state === "paused" || this.state === "signed out") return;
    this.#again = this.#busy;
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#syncTimer);
    const began = performance.now();
    try {
      await this.#exchange();
      this.offline = false;
    } catch {
      this.offline = true;
    }
    this.#busy = false;
    this.view.changed();
    this.#syncTimer = setTimeout(() => this.sync(), this.#pause() - (performance.now() - began));
  }

  #pause() {
    if (this.offline) return RETRY_MS;
    if (this.#again || this.outbox.length) return 0;
    const supplied = this.items.length > 1 || this.items[0]?.frame;
    return supplied || !this.figures ? HEARTBEAT_MS : 1000 * this.figures.poll;
  }

  #finalise() {
    clearTimeout(this.#undoTimer);
    if (this.last) this.outbox.push(this.last.answer);
    this.last = null;
  }

  #known() {
    return [...this.items, ...this.unsent].map((held) => held.assignment);
  }

  async #exchange() {
    const [answer] = this.outbox;
    const known = this.#known();
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const wait = this.state === "working" && !known.length;
    const response = await this.#post("/work", { answer, known, wait }, { signal });
    const reply = await response.json();
    // Only the market's own refusal is final. Anything else, such as a proxy's error, is tried again.
    const final = response.status < 500 && reply.code && (answer || reply.code === "SignedOut");
    if (!response.ok && !final) throw new Error(response.statusText);
    if (answer) this.outbox.shift();
    if (response.ok) this.#receive(reply, answer);
    else this.#refused(reply);
  }

  #receive(reply, answer) {
    if (this.state === "paused") return;
    const shown = this.items[0];
    const answeredElsewhere = reply.labels > (this.figures?.labels ?? 0) + (answer?.fields ? 1 : 0);
    this.state = "working";
    this.figures = reply;
    this.items = this.items.filter((item) => reply.holding.includes(item.assignment));
    // The item's time ran out, so nobody is here: stop taking work from those who are.
    if (shown && shown !== this.items[0] && !answeredElsewhere) return this.leave();
    for (const item of reply.items) {
      this.view.prepare(item);
      this.items.push(item);
    }
  }

  #refused({ code, message }) {
    if (code === "SignedOut") {
      this.state = "signed out";
      this.items = [];
      this.outbox = [];
      this.last = null;
    } else if (code === "AlreadySubmitted") {
      this.#again = true; // an earlier attempt arrived, and only its reply was lost
    } else {
      this.view.warn(`An answer was not saved. ${message}`);
      this.#again = true;
    }
  }

  #post(path, message, options) {
    const body = JSON.stringify({ tab: this.#tab, ...message });
    return fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, ...options });
  }
}
