// What the kinds of question have in common. Each kind's own file puts its control in KINDS.

const SEARCH_FROM = 10; // options
const KINDS = {};

// A control is made from its question, and a `host` that it tells what the person did:
// host.press(event, button, change, isFinal) runs `change` if the press counts, and host.changed() reports typing.
class Control {
  elements = [];
  buttons = []; // those that get keys
  names = []; // of the buttons
  input = null; // takes the focus when the question's turn comes
  hint = "";
  isOnePress = false;

  constructor(question, host) {
    this.question = question;
    this.host = host;
  }

  // A kind also has `values`, which is what the form sends under the question's name, and `mark(values)`.

  get fields() {
    return this.values.length ? [[this.question.name, this.values]] : [];
  }

  // Why the form cannot be sent, if it is for this question.
  get fault() {
    return this.values.length ? "" : "Choose an answer.";
  }

  get words() {
    return this.values.join(", ");
  }
}

// A button for each option, of which one can be chosen. An option is {value, name, description}.
class Options extends Control {
  isOnePress = true;
  #chosen = [];

  constructor(question, host, options = question.options, searchFrom = SEARCH_FROM) {
    super(question, host);
    this.options = options;
    this.names = options.map(({ name }) => name);
    this.buttons = options.map(({ value, name, description }) => {
      const words = element("span", {}, element("bdi", {}, name), description ? element("small", { dir: "auto" }, description) : "");
      const button = element("button", { type: "button" }, words);
      button.onclick = (event) => host.press(event, button, () => this.mark(this.afterPressing(value)), this.isOnePress);
      return button;
    });
    this.group = element("div", { className: "options" }, ...this.buttons);
    this.group.classList.toggle("many", options.length > 5);
    this.group.classList.toggle("described", options.some(({ description }) => description));
    this.group.style.setProperty("--longest", Math.max(0, ...this.names.map((name) => name.length)));
    this.search = element("input", { className: "search", type: "search", ariaLabel: "Find an answer", autocomplete: "off" });
    this.search.placeholder = "Find an answer ( / )";
    this.search.hidden = options.length < searchFrom;
    this.search.oninput = () => this.#filter();
    this.search.onkeydown = (event) => this.#searchKey(event);
    this.elements = [this.search, this.group];
  }

  afterPressing(value) {
    return [value];
  }

  get values() {
    return this.#chosen.map(({ value }) => value);
  }

  get words() {
    return this.#chosen.map(({ name }) => name).join(", ");
  }

  mark(values) {
    this.#chosen = this.options.filter(({ value }) => values.includes(value));
    this.buttons.forEach((button, n) => (button.ariaPressed = this.#chosen.includes(this.options[n])));
    this.search.value = "";
    this.#filter();
  }

  #filter() {
    const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
    const wanted = plain(this.search.value);
    const names = this.names.map(plain);
    this.group.style.height = wanted && `${this.group.offsetHeight}px`; // so that the search box stays put
    this.buttons.forEach((button, n) => (button.hidden = !names[n].includes(wanted)));
    const matches = [(name) => name === wanted, (name) => name.startsWith(wanted), (name) => name.includes(wanted)];
    const best = matches.map((match) => names.findIndex(match)).find((n) => n >= 0);
    this.#highlight(wanted ? this.buttons[best] : undefined);
  }

  #highlight(best) {
    this.buttons.forEach((button) => button.classList.toggle("best", button === best));
    best?.scrollIntoView({ block: "nearest" });
  }

  #searchKey(event) {
    const found = this.buttons.filter((button) => !button.hidden);
    const at = found.findIndex((button) => button.classList.contains("best"));
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || event.ctrlKey || event.metaKey) return;
    if (step) this.#highlight(found[at + step] ?? found[at]);
    else if (event.key === "Enter" && !event.repeat && this.search.value) found[at]?.onclick(event);
    else return;
    event.preventDefault();
  }
}
