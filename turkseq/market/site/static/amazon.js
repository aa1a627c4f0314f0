// Stands in for the two scripts that MTurk templates load from Amazon: the externalHIT helpers, and the
// Crowd HTML Elements that a classification form uses. Written from Amazon's public documentation.
(() => {
  if (window.turkGetParam) return;
  const query = new URLSearchParams(location.search);
  const submitAddress = `${query.get("turkSubmitTo")}/mturk/externalSubmit`;

  window.turkGetParam = (name, fallback = "") => query.get(name) ?? fallback;
  window.turkSetAssignmentID = (formId = "mturk_form") => {
    document.getElementById("assignmentId").value = query.get("assignmentId");
    (document.getElementById(formId) ?? document.forms[0]).action = submitAddress;
  };

  const STYLE = `
    crowd-form { display: block; max-width: 46rem; margin: 1rem auto; font: 1.05rem/1.5 system-ui, sans-serif; }
    classification-target, short-instructions, full-instructions, crowd-radio-button { display: block; margin: 0.8rem 0; }
    classification-target { padding: 1rem; border: 1px solid #d8d9d4; border-radius: 0.6rem; }
    short-instructions, crowd-form details { color: #595f69; font-size: 0.93rem; }
    crowd-form img { max-width: 100%; }
    crowd-form button { margin: 0.5rem 0.5rem 0 0; padding: 0.6rem 1.4rem; font: inherit; cursor: pointer; }`;

  function make(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function upgrade(host) {
    const each = (selector, change) => host.querySelectorAll(selector).forEach(change);
    const form = make("form", {}, ...host.childNodes);
    const chosen = {};
    host.append(form);

    each("full-instructions", (full) => {
      const details = make("details", {}, make("summary", {}, full.getAttribute("header") ?? "Instructions"));
      full.before(details);
      details.append(full);
    });
    each("crowd-input, crowd-text-area", (widget) => {
      const input = make(widget.localName === "crowd-input" ? "input" : "textarea");
      for (const { name, value } of widget.attributes) if (name !== "id") input.setAttribute(name, value);
      widget.append(make("label", {}, widget.getAttribute("label") ?? "", " ", input));
    });
    each("crowd-radio-button, crowd-checkbox", (widget) => {
      const group = widget.closest("crowd-radio-group");
      const box = make("input", { type: widget.localName === "crowd-checkbox" ? "checkbox" : "radio" });
      box.name = widget.getAttribute("name");
      box.value = widget.getAttribute("value") ?? "on";
      box.onchange = () => group?.querySelectorAll("input").forEach((other) => (other.checked = other === box));
      widget.append(make("label", {}, box, " ", ...widget.childNodes));
    });
    each("crowd-button", (widget) => {
      const type = widget.getAttribute("form-action") ?? "button";
      widget.append(make("button", { type }, ...widget.childNodes));
    });

    // A lone classifier submits at once, by click or by its number key.
    const classifiers = host.querySelectorAll("crowd-classifier, crowd-image-classifier");
    const alone = classifiers.length === 1 && !form.elements.length;
    for (const classifier of classifiers) {
      const name = classifier.getAttribute("name");
      const listed = classifier.getAttribute("categories").matchAll(/(["'])(.*?)(?<!\\)\1/g);
      if (classifier.hasAttribute("src")) classifier.prepend(make("img", { src: classifier.getAttribute("src") }));
      classifier.prepend(make("h3", {}, classifier.getAttribute("header") ?? ""));
      [...listed].forEach(([, , quoted], index) => {
        const label = quoted.replace(/\\(.)/g, "$1");
        const choice = alone ? make("button", {}, label) : make("input", { type: "radio", name, required: true });
        choice.onclick = () => (chosen[name] = { label });
        classifier.append(alone ? choice : make("label", { style: "display: block" }, choice, " ", label));
        if (alone) addEventListener("keydown", (event) => !event.repeat && event.key === `${index + 1}` && choice.click());
      });
    }
    if (![...form.elements].some((control) => control.type === "submit")) form.append(make("button", {}, "Submit"));

    host.submit = () => form.requestSubmit();
    // On the document, so that the template's own handlers come first and can still refuse.
    document.addEventListener("submit", (event) => {
      if (event.target !== form || event.defaultPrevented) return;
      event.preventDefault();
      post({ ...values(form), ...chosen });
    });
  }

  function values(form) {
    const found = {};
    for (const { name, type, value, checked } of form.elements) {
      if (!name) continue;
      if (type === "radio" || type === "checkbox") (found[name] ??= {})[value] = checked;
      else found[name] = value;
    }
    return found;
  }

  function post(answers) {
    const fields = { assignmentId: query.get("assignmentId"), taskAnswers: JSON.stringify([answers]) };
    const inputs = Object.entries(fields).map(([name, value]) => make("input", { type: "hidden", name, value }));
    document.body.appendChild(make("form", { method: "post", action: submitAddress }, ...inputs)).submit();
  }

  addEventListener("DOMContentLoaded", () => {
    document.head.prepend(make("style", {}, STYLE));
    document.querySelectorAll("crowd-form").forEach(upgrade);
    document.dispatchEvent(new Event("all-crowd-elements-ready"));
  });
})();
