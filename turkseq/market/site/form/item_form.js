// Shows one item at a time and takes its answer: on the labelling page, in the quiz, the expert's sheet and the console.
//
// An item is what `Description.as_json` gives. If it has a `key`, its half-filled form outlasts a reload.
// An answer is a form's fields: {label: ["cat"]}.

const SETTLE_MS = 250; // nobody has read an item this soon, so a press was meant for the one before
const DOUBLE_CLICK_MS = 500;
const NEW_QUESTION_MS = 2000; // the keys mean something else now, and a hand in its rhythm must be stopped

// A page has one.
class ItemForm {
  item = null; // on show
  #root;
  #onAnswer;
  #questions = new Questions({ questions: [], fields: [] });
  #jumps;
  #actions = new Map(); // each button, and the keys that it wishes for
  #views = new WeakMap(); // each item's elements
  #shownAt = 0; // or, after a change of question, when the wait for it ends
  #legibleAt = 0; // when the item's last image arrived
  #settleTimer;
  #asked; // the latest questions and their options, however the columns were shuffled
  #drawn; // what the questions on show were made from

  // Fills `root`, which needs a height. `onAnswer` is called with an answer, and the same in words.
  // Without it the form is only to be read, and takes the height that it needs.
  constructor(root, onAnswer) {
    this.#root = root;
    this.#onAnswer = onAnswer;
    this.#jumps = new Jumps(root);
    root.classList.add("item-form", onAnswer ? "answerable" : "read-only");
    root.append(
      element("details", { id: "instructions", open: true }, element("summary", {}, "Instructions"), element("p", { dir: "auto", tabIndex: 0 })),
      element("h1", { id: "question", dir: "auto" }),
      this.#jumps.element,
      element("article", { id: "item", className: "item-view", ariaLive: "polite", ariaLabel: "The item to label", tabIndex: 0 }),
      element("div", { id: "choice" }),
      element("div", { id: "actions" }),
    );
    if (!onAnswer) return;
    this.#actions.set(this.#part("instructions").firstChild, ["I"]);
    this.action("Play again", ["P"], () => this.#play()).id = "play";
    this.#part("item").addEventListener("arrived", (event) => event.target.localName === "img" && this.#settle());
    addEventListener("keydown", (event) => this.#onKey(event));
    drafts.dropOld();
  }

  // Whether the form on show holds work that is not sent.
  get isBegun() {
    return Boolean(this.item) && this.#questions.isBegun;
  }

  // Adds a button below the questions, and returns it. It keeps its keys if it is moved, and has none while hidden.
  action(label, keys, run) {
    const button = element("button", { type: "button", className: "quiet", onclick: run }, label);
    this.#actions.set(button, keys);
    this.#part("actions").append(button);
    this.#assignKeys();
    return button;
  }

  // An action that answers the item, and so is guarded as the options are.
  answerAction(label, keys, run) {
    const button = this.action(label, keys, (event) => this.#take(event, this.#shownAt, button) && run());
    button.classList.add("answer");
    return button;
  }

  // Builds an item's elements, which starts loading its media.
  preload(item) {
    if (!this.#views.has(item)) this.#views.set(item, fieldElements(item));
    return this.#views.get(item);
  }

  // Shows an item, or none for null. `given` is an earlier answer to mark.
  show(item, given = {}) {
    this.item = item;
    this.#root.hidden = !item;
    const view = this.#part("item");
    view.replaceChildren(...(item ? this.preload(item) : []));
    if (!item) return;
    view.after(view); // putting it back ends a smooth scroll, which would carry on into this item
    [view, this.#root].forEach((scroller) => scroller.scrollTo(0, 0));
    view.querySelectorAll(".zoomed").forEach((picture) => picture.classList.remove("zoomed"));
    view.querySelectorAll("img, audio, video").forEach((media) => media.dispatchEvent(new Event("shown")));
    this.#part("question").textContent = item.title;
    this.#part("instructions").hidden = !item.instructions;
    const instructions = this.#part("instructions").lastChild;
    if (instructions.textContent !== item.instructions) instructions.textContent = item.instructions;
    this.#drawQuestions(item);
    this.#questions.reset((this.#onAnswer && drafts.read(item)) || given);
    if (this.#onAnswer) this.#begin(item);
    else this.#questions.freeze();
  }

  // Forgets what was entered for the item on show.
  dropDraft() {
    drafts.drop(this.item);
  }

  #part(id) {
    return this.#root.querySelector(`#${id}`);
  }

  #drawQuestions(item) {
    const drawn = JSON.stringify([item.questions, item.fields.map(({ name }) => name)]);
    if (drawn !== this.#drawn) {
      this.#drawn = drawn;
      this.#questions = new Questions(item, {
        counts: (event, button) => this.#take(event, this.#legibleAt, button),
        changed: () => drafts.keep(this.item, this.#questions.fields),
        submit: () => {
          this.dropDraft();
          this.#onAnswer(this.#questions.fields, this.#questions.words);
        },
      });
      this.#part("choice").replaceChildren(...this.#questions.elements);
      this.#assignKeys();
    }
    const several = item.questions.length > 1;
    const wide = Boolean(item.side_by_side?.length);
    const searched = Boolean(this.#root.querySelector(".search:not([hidden])"));
    this.#part("choice").hidden = !item.questions.length;
    this.#root.classList.toggle("several", several);
    this.#root.classList.toggle("wide", wide);
    this.#root.classList.toggle("beside", several || searched);
    this.#jumps.fill(this.#part("item"), several && this.#part("choice"));
  }

  #begin({ title, questions }) {
    const asked = JSON.stringify([title, questions.map(({ ask, options }) => [ask, options.map(({ value }) => value)]).sort()]);
    const changed = Boolean(this.#asked) && asked !== this.#asked;
    this.#asked = asked;
    if (changed) this.#part("question").prepend(element("mark", { role: "alert" }, "New question"), " ");
    document.getElementById("play").hidden = !this.#part("item").querySelector("audio, video");
    // Off the button, or Space would press it again. Whoever answers by search stays there, as their letters are no keys.
    const { search, input } = this.#questions.current ?? {};
    if (document.activeElement !== search) ((hasKeyboard() && input) || this.#part("item")).focus({ preventScroll: true });
    this.#shownAt = performance.now() + (changed ? NEW_QUESTION_MS : 0);
    this.#settle();
    this.#play();
  }

  #assignKeys() {
    const { controls } = this.#questions;
    const [optionKeys, actionKeys] = assignKeys(controls.map(({ names }) => names), [...this.#actions.values()]);
    controls.forEach(({ buttons }, place) => buttons.forEach((button, n) => setKeys(button, optionKeys[place][n])));
    [...this.#actions.keys()].forEach((button, n) => setKeys(button, actionKeys[n]));
  }

  // Starts the moment in which the item takes no answer. It lasts for as long as an image is missing.
  #settle() {
    const unseen = this.#part("item").querySelector(".image :is(.loading, .missing)");
    const disable = (buttons, disabled) => buttons.forEach((button) => (button.ariaDisabled = disabled || null));
    const options = this.#part("choice").querySelectorAll("button");
    const actions = this.#root.querySelectorAll("button.answer");
    const from = Math.max(this.#shownAt, performance.now());
    this.#legibleAt = unseen ? Infinity : from;
    disable([...options, ...actions], true);
    this.#root.ariaBusy = true;
    clearTimeout(this.#settleTimer);
    this.#settleTimer = setTimeout(() => {
      disable(actions, false);
      if (this.#legibleAt === Infinity) return;
      disable(options, false);
      this.#root.ariaBusy = false;
    }, from - performance.now() + SETTLE_MS + 10);
  }

  // Whether a press was meant for the item on show. Its own time counts, since a busy page handles it late.
  #take(event, since, button) {
    if (!this.item || event.timeStamp - since < (event.detail > 1 ? DOUBLE_CLICK_MS : SETTLE_MS)) {
      if (button.matches(":focus") && event.detail) this.#part("item").focus({ preventScroll: true });
      return false;
    }
    button.classList.remove("chosen");
    void button.offsetWidth; // restarts the animation
    button.classList.add("chosen");
    return true;
  }

  #play() {
    const media = this.#part("item").querySelector("audio, video");
    if (!media) return;
    media.currentTime = 0;
    media.play().catch(() => {}); // a browser refuses until the person has pressed something
  }

  #onKey(event) {
    if (event.defaultPrevented || event.isComposing || event.altKey || document.querySelector("dialog[open]")) return;
    const isOurs = this.item && (event.composedPath().includes(this.#root) || event.target === document.body);
    const moved = isOurs && (this.#leaveOrScroll(event) || (!event.repeat && this.#questions.navigate(event)));
    if (moved || (!event.repeat && !isTyping(event) && this.#pressButton(event))) event.preventDefault();
  }

  // The item stays in reach of the keys while the focus is on a question.
  #leaveOrScroll({ key, target }) {
    const view = this.#part("item");
    const pages = { PageDown: 0.9, PageUp: -0.9 }[key];
    if (!this.#part("choice").contains(target)) return false;
    if (pages && view.scrollHeight > view.clientHeight) view.scrollBy(0, pages * view.clientHeight);
    else if (key === "Escape" && target.matches("input, textarea")) (this.#questions.isOnePress ? view : target.closest(".question")).focus();
    else return false;
    return true;
  }

  #pressButton(event) {
    const keys = keysPressed(event).map((key) => (event.ctrlKey || event.metaKey ? `Control+${key}` : key));
    const { buttons = [], search } = this.#questions.current ?? {};
    const pressable = [...this.#actions.keys(), ...buttons];
    const having = (key) => pressable.find((each) => each.offsetParent && each.getAttribute("aria-keyshortcuts").split(" ").includes(key));
    const button = keys.map(having).find(Boolean);
    const image = this.#part("item").querySelector(".picture img");
    if (button?.onclick) button.onclick(event);
    else if (button) button.click();
    else if (keys.includes("/") && search?.offsetParent) search.focus();
    else if (keys.includes("+") && image) {
      const { left, top, width, height } = image.parentElement.getBoundingClientRect();
      zoom(image, left + width / 2, top + height / 2);
    } else return false;
    return true;
  }
}

// Letters are no part of a number, and an empty field has nothing for Control+Z to undo.
function isTyping({ target, key, ctrlKey, metaKey }) {
  if (!target.matches?.("input, textarea, select")) return false;
  if (ctrlKey || metaKey) return Boolean(target.value);
  return !(target.matches("[type=number], [type=range]") && /^\p{L}$/u.test(key));
}
