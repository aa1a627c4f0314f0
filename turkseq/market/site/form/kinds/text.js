// A person's own words.

KINDS.text = class extends Control {
  constructor(question, host) {
    super(question, host);
    this.hint = question.required ? "" : "Optional.";
    this.input = element("textarea", { rows: 3, dir: "auto", ariaLabel: question.ask, ariaRequired: question.required });
    this.count = element("p", { className: "legend" });
    this.input.oninput = () => {
      this.#showCount();
      host.changed();
    };
    this.elements = [this.input, this.count];
  }

  get values() {
    return this.input.value.trim() ? [this.input.value] : [];
  }

  mark([value = ""]) {
    this.input.value = value;
    this.#showCount();
  }

  // With `maxlength`, a browser would cut what is pasted without a word.
  get fault() {
    const excess = this.#length - this.question.most_characters;
    if (excess > 0) return `This is too long: take out ${excess.toLocaleString("en")} of its characters.`;
    return this.question.required && super.fault ? "Write an answer." : "";
  }

  get words() {
    return "";
  }

  get #length() {
    return [...this.input.value].length;
  }

  #showCount() {
    const most = this.question.most_characters;
    this.count.hidden = this.#length < 0.8 * most;
    this.count.textContent = `${this.#length.toLocaleString("en")} of ${most.toLocaleString("en")} characters`;
  }
};
