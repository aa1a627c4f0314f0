// Stands in for the queue during a quiz. Any answer can be undone until all are handed in together.

import { tabStorage } from "./outbox.js";
import { post } from "./queue.js";

export class Quiz {
  items = []; // the first is on show
  state = "quiz done"; // what shows once the items run out
  trouble = "";
  outbox = { unsent: [], refused: [] };

  #view;
  #worker;
  #all;
  #key;
  #answers;

  constructor(view, worker, { items, description }) {
    this.description = description;
    this.#view = view;
    this.#worker = worker;
    this.#all = items;
    this.#key = `answers ${worker} ${location.pathname}`;
    this.#answers = JSON.parse(tabStorage[this.#key] ?? "[]");
    items.forEach((item, n) => view.prepare(Object.assign(item, { place: `${location.pathname} ${n}` })));
  }

  get figures() {
    return { labels: this.#answers.length, progress: [this.#answers.length, this.#all.length] };
  }

  get last() {
    return this.#answers.at(-1) ?? null;
  }

  // "Broken item" answers none of the questions.
  answer(fields, seconds, said) {
    const isAnswer = fields === this.items[0].given;
    this.#answers.push(isAnswer ? { fields, said } : { fields: null, said: "You gave no answer." });
    this.resume();
  }

  undo() {
    const undone = this.#answers.pop();
    if (undone) this.#all[this.#answers.length].given = undone.fields ?? {};
    this.resume();
  }

  resume() {
    tabStorage[this.#key] = JSON.stringify(this.#answers);
    this.items = this.#all.slice(this.#answers.length);
    this.trouble = "";
    this.#view.changed();
  }

  flush() {}

  leave() {}

  // Once the market has the quiz, or has had it before, the same address shows where things stand.
  async handIn() {
    const response = await post(location.pathname, { worker: this.#worker, answers: this.#answers.map(({ fields }) => fields) }).catch(() => null);
    const reply = await response?.json().catch(() => null);
    if (response?.ok || reply?.code === "QuizClosed") {
      delete tabStorage[this.#key];
      return location.reload();
    }
    this.trouble = `The quiz is not handed in yet. ${reply?.message ?? "There is no connection: please try again."}`;
    this.#view.changed();
  }
}
