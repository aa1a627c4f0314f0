// Stands in for the queue during a quiz. Any answer can be undone until all are handed in together.

export class Quiz {
  items = []; // the first is on show
  state = "quiz done"; // what shows once the items run out
  offline = false;
  unsent = [];

  #all;
  #key;
  #choices;

  constructor(view, { items, worker, description }) {
    this.view = view;
    this.description = description;
    this.#all = items;
    this.#key = `${worker} ${location.pathname}`;
    this.#choices = JSON.parse(sessionStorage.getItem(this.#key) ?? "[]");
    items.forEach(view.prepare);
  }

  get figures() {
    return { labels: this.#choices.length, earned: 0, messages: 0 };
  }

  get last() {
    const count = this.#choices.length;
    if (!count) return null;
    const name = this.#all[count - 1].classes[this.#choices.at(-1)];
    return { answer: {}, said: name ? `You chose “${name}”.` : "You gave no answer." };
  }

  answer({ choice }) {
    this.#choices.push(choice ? this.items[0].classes.indexOf(choice[0]) : null);
    this.resume();
  }

  undo() {
    this.#choices.pop();
    this.resume();
  }

  resume() {
    sessionStorage.setItem(this.#key, JSON.stringify(this.#choices));
    this.items = this.#all.slice(this.#choices.length);
    this.view.changed();
  }

  flush() {}

  leave() {}

  // Whatever the market says to it, the same address then shows where things stand.
  async handIn() {
    const body = JSON.stringify({ choices: this.#choices });
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    const response = await fetch(location.pathname, request).catch(() => null);
    if (!response || response.status >= 500) return this.view.warn("No connection. Please hand it in again.");
    sessionStorage.removeItem(this.#key);
    location.reload();
  }
}
