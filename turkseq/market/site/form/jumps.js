// On a narrow screen, columns that would stand side by side follow each other. This bar goes to each.

class Jumps {
  element = element("nav", { id: "jumps", ariaLabel: "Parts of the item", hidden: true });
  #targets = [];

  constructor(root) {
    root.addEventListener("scroll", () => this.#markPlace(), true);
  }

  // `questions` is their element, if they scroll with the item.
  fill(view, questions) {
    const columns = [...view.querySelectorAll(".side-by-side > .field")];
    const places = columns.map((column) => [column, `Read ${column.firstChild.textContent}`]);
    if (questions) places.push([questions, "Questions"]);
    this.#targets = places.map(([target]) => target);
    this.element.hidden = !columns.length;
    this.element.replaceChildren(...places.map(([target, name]) => {
      const go = () => {
        target.scrollIntoView();
        requestAnimationFrame(() => this.#mark(target)); // the last may be too short to reach the top
      };
      return element("button", { type: "button", onclick: go }, element("bdi", {}, name));
    }));
  }

  #markPlace() {
    const line = this.element.getBoundingClientRect().bottom + innerHeight / 5;
    this.#mark(this.#targets.findLast((target) => target.getBoundingClientRect().top < line));
  }

  #mark(place) {
    this.#targets.forEach((target, n) => (this.element.children[n].ariaCurrent = target === place ? "location" : null));
  }
}
