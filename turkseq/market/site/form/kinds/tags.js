// Any number of tags. "None of these" is an answer, and a blank is not.

KINDS.tags = class extends Options {
  isOnePress = false;
  hint = "Choose all that apply.";

  constructor(question, host) {
    const none = question.none_value ? [{ value: question.none_value, name: "None of these" }] : [];
    super(question, host, [...question.options, ...none]);
    this.group.classList.add("tags");
  }

  afterPressing(value) {
    const { none_value: none } = this.question;
    if (this.values.includes(value)) return this.values.filter((other) => other !== value);
    return value === none ? [none] : [...this.values.filter((other) => other !== none), value];
  }

  // A stored answer has its values joined.
  mark(values) {
    super.mark(values.flatMap((value) => value.split("|")));
  }

  get fault() {
    return super.fault && `Choose at least one${this.question.none_value ? ", or “None of these”" : ""}.`;
  }
};
