// A point on a scale: a row of buttons, or for a long scale a slider beside its number.

const MOST_POINTS_IN_A_ROW = 11;

function legendOf({ options }) {
  const described = options.filter(({ description }) => description);
  const entries = described.map(({ name, description }) => element("span", {}, element("b", {}, name), " ", element("bdi", {}, description)));
  return element("p", { className: "legend", hidden: !entries.length }, ...entries);
}

class ShortScale extends Options {
  constructor(question, host) {
    super(question, host, question.options.map(({ value, name }) => ({ value, name })), Infinity);
    this.group.className = "options scale";
    this.elements.push(legendOf(question));
  }
}

class LongScale extends Control {
  constructor(question, host) {
    super(question, host);
    const { ask, scale: [min, max], step } = question;
    this.slider = element("input", { type: "range", min, max, step, tabIndex: -1, ariaLabel: ask });
    this.input = element("input", { type: "number", min, max, step, ariaLabel: ask });
    this.hint = `From ${min} to ${max}.`;
    // A touch counts too, since the slider may already stand where it is wanted.
    this.slider.oninput = this.slider.onpointerup = () => {
      this.mark([this.slider.value]);
      host.changed();
    };
    this.input.oninput = () => {
      this.#moveSlider();
      host.changed();
    };
    this.elements = [element("div", { className: "slider" }, this.slider, this.input), legendOf(question)];
  }

  get values() {
    return this.question.options.map(({ value }) => value).filter((value) => Number(value) === this.input.valueAsNumber);
  }

  mark([value = ""]) {
    this.input.value = value;
    this.#moveSlider();
  }

  get fault() {
    const { scale: [min, max], step } = this.question;
    return super.fault && `Give a number from ${min} to ${max}, in steps of ${step}.`;
  }

  #moveSlider() {
    this.slider.value = this.input.value; // with none, it goes to the middle
    this.slider.classList.toggle("unset", !this.values.length);
  }
}

KINDS.rating = function (question, host) {
  return new (question.options.length > MOST_POINTS_IN_A_ROW ? LongScale : ShortScale)(question, host);
};
