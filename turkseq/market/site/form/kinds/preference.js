// Which of two columns is better. The buttons stand as the columns do, and the form says which was on the left.

KINDS.preference = class extends Options {
  constructor(question, host) {
    const [first, second, tie] = question.options;
    const [left, right] = host.columns.indexOf(first.name) < host.columns.indexOf(second.name) ? [first, second] : [second, first];
    super(question, host, tie ? [left, { ...tie, name: "Tie" }, right] : [left, right]);
    this.group.classList.add("sides");
  }

  get fields() {
    const [, leftField] = this.question.field_names;
    return [...super.fields, [leftField, [this.options[0].value]]];
  }
};
