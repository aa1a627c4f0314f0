// A form's questions: which of them apply, whose turn it is, and what they send.

const hasKeyboard = () => !matchMedia("(hover: none) and (pointer: coarse)").matches;

class Questions {
  #parts; // for each question, in the order shown: {question, control, section, warning}
  #current; // the part that the keys answer
  #submitButton;
  #form;

  // `form` has counts(event, button), changed() and submit().
  constructor({ questions, fields }, form) {
    this.#form = form;
    this.#parts = questions.map((question, n) => this.#part(question, n, fields.map(({ name }) => name)));
    this.controls = this.#parts.map(({ control }) => control);
    this.isOnePress = questions.length === 1 && this.controls[0].isOnePress;
    this.#submitButton = element("button", { type: "button", id: "submit", onclick: (event) => this.#submit(event) }, "Submit");
    this.#submitButton.append(element("kbd", { ariaHidden: "true" }, "Enter"));
    this.#submitButton.hidden = this.isOnePress || !questions.length;
    this.list = element("div", { className: "questions" }, ...this.#parts.map(({ section }) => section));
    this.elements = [this.list, this.#submitButton];
  }

  get current() {
    return this.#current?.control;
  }

  get fields() {
    return Object.fromEntries(this.#asked.flatMap(({ control }) => control.fields));
  }

  get words() {
    return this.#asked.map(({ control }) => control.words).filter(Boolean).join("; ");
  }

  get isBegun() {
    return !this.isOnePress && this.controls.some((control) => control.values.length);
  }

  // Ready for a new item, with the answers in `given` marked.
  reset(given) {
    for (const { question, control, warning } of this.#parts) {
      control.mark((Object.hasOwn(given, question.name) && given[question.name]) || []);
      control.group?.scrollTo(0, 0);
      warning.textContent = "";
    }
    this.#showThoseThatApply();
    this.#makeCurrent(this.#asked[0]);
    this.list.scrollTo(0, 0);
  }

  // Shows every question, and takes no answer.
  freeze() {
    this.#makeCurrent(undefined);
    this.#submitButton.hidden = true;
    this.#parts.forEach(({ section }) => (section.hidden = false));
    this.list.querySelectorAll("button, input, textarea").forEach((control) => (control.disabled = true));
  }

  // Whether the key moved among the questions, or sent the form.
  navigate(event) {
    const { key, target } = event;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (this.isOnePress || !this.#current) return false;
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) this.#submit(event);
    else if (key === "Enter" && !hasOwnUseForEnter(event)) this.#finishCurrent(event);
    else if (step < 0 && target === this.#submitButton) this.#goTo(this.#asked.at(-1));
    else if (step && this.list.contains(target) && !target.matches("input, textarea")) this.#step(step);
    else return false;
    return true;
  }

  #part(question, n, columns) {
    const host = { columns, press: (...press) => this.#press(part, ...press), changed: () => this.#changed(part) };
    const control = new KINDS[question.kind](question, host);
    const about = question.about ? [element("bdi", { className: "about" }, question.about), " "] : [];
    const heading = element("h2", { id: `ask-${n}`, dir: "auto" }, ...about, question.ask);
    const hint = element("p", { className: "hint", hidden: !control.hint }, control.hint);
    const warning = element("p", { className: "fault", role: "alert" });
    const section = element("div", { className: "question", role: "group", tabIndex: -1 }, heading, hint, ...control.elements, warning);
    section.setAttribute("aria-labelledby", heading.id);
    section.addEventListener("focusin", () => this.#makeCurrent(part));
    const part = { question, control, section, warning };
    return part;
  }

  get #asked() {
    return this.#parts.filter(({ section }) => !section.hidden);
  }

  #showThoseThatApply() {
    const applies = ({ question }) => Object.entries(question.when).every(([name, wanted]) => {
      const earlier = this.#parts.find((part) => part.question.name === name);
      return earlier.control.values.some((value) => wanted.includes(value)) && applies(earlier);
    });
    this.#parts.forEach((part) => (part.section.hidden = !applies(part)));
  }

  #press(part, event, button, change, isFinal) {
    if (!this.#form.counts(event, button)) return;
    change();
    if (this.isOnePress) return this.#form.submit();
    this.#changed(part);
    this.#makeCurrent(part);
    if (isFinal) this.#step(1);
    else if (event.detail) part.section.focus({ preventScroll: true }); // off the button, or Enter would press it again
  }

  #changed(part) {
    part.warning.textContent &&= part.control.fault;
    this.#showThoseThatApply();
    this.#form.changed();
  }

  #makeCurrent(part) {
    this.#current = part;
    this.#parts.forEach((each) => each.section.classList.toggle("current", each === part));
  }

  #step(step) {
    const next = this.#asked[this.#asked.indexOf(this.#current) + step];
    if (next) this.#goTo(next);
    else if (step > 0) this.#submitButton.focus();
  }

  // A phone's keyboard would cover the item, so there it waits for a tap.
  #goTo(part) {
    this.#makeCurrent(part);
    ((hasKeyboard() && part.control.input) || part.section).focus({ preventScroll: true });
    part.section.scrollIntoView({ block: "nearest" });
  }

  #finishCurrent(event) {
    if (this.#current === this.#asked.at(-1)) this.#submit(event);
    else if (this.#arePassed([this.#current])) this.#step(1);
  }

  #submit(event) {
    if (this.#form.counts(event, this.#submitButton) && this.#arePassed(this.#asked)) this.#form.submit();
  }

  // If not, says what each lacks, and goes to the first of them.
  #arePassed(parts) {
    parts.forEach(({ control, warning }) => (warning.textContent = control.fault));
    const faulty = parts.find(({ control }) => control.fault);
    if (faulty) this.#goTo(faulty);
    return !faulty;
  }
}

function hasOwnUseForEnter({ target, shiftKey }) {
  return target.matches?.("textarea") ? shiftKey || !hasKeyboard() : target.matches?.("button, summary, a, select, audio, video");
}
