const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const instructions = document.getElementById("turkseq-instructions"), extras = document.getElementById("turkseq-extras");
const comment = extras.querySelector("input"), warning = extras.querySelector("div"), job = JSON.parse(extras.dataset.job);
if (instructions.lastChild.textContent) document.body.prepend(instructions);
else instructions.remove();
document.body.append(extras);

// It gives way to one that the template's script makes.
const supplySubmit = (form) => {
  const supplied = make("input", { type: "submit", id: "submitButton", value: "Submit" });
  const isRival = (button) => button != supplied && [button.textContent, button.value, button.getAttribute("type")].some((word) => /^\s*submit/i.test(word));
  new MutationObserver((_, observer) => {
    if (![...form.querySelectorAll("button, [type=submit], [type=button]")].some(isRival)) return;
    supplied.style.display = "none";
    observer.disconnect();
  }).observe(form, { childList: true, subtree: true });
  form.appendChild(make("p")).append(supplied);
};

// A crowd-form sends itself, and supplies a button unless it finds one, even a hidden one. A classifier needs it.
const crowdForm = document.querySelector("crowd-form");
if (!crowdForm) {
  const form = document.getElementsByName(job.questions[0].name)[0]?.form ?? document.forms[0];
  if (job.lacksSubmit) supplySubmit(form);
  aim(form);
} else if (!job.lacksSubmit && !crowdForm.querySelector("[categories]")) {
  crowdForm.insertAdjacentHTML("beforeend", '<crowd-button form-action="submit" style="display: none"></crowd-button>');
}

// In a new form, which the template's own checks know nothing of.
for (const button of extras.querySelectorAll("button")) button.onclick = () => {
  const form = document.body.appendChild(make("form", { hidden: true }));
  form.append(make("input", { name: button.name, value: button.value }));
  aim(form);
  if (form.hasAttribute("action")) form.requestSubmit();
};

// The answer is read from the form that leaves for the market, and as the daemon will read it.
const isLeaving = (form) => /externalSubmit/.test(form.getAttribute("action"));
const plain = (value) => `${value}`.trim().replace(/\s+/g, " ");
const picked = (value) => typeof value != "object" ? [value] : Object.entries(value ?? {})
  .flatMap(([key, part]) => part === false || key == "workerComment" ? [] : part === true ? [key] : picked(part));
const valuesOf = (name, data) => {
  const sent = [...data].filter(([field]) => field != "taskAnswers");
  const widgets = [JSON.parse(data.get("taskAnswers") || "[]")].flat().flatMap((answers) => Object.entries(answers));
  const own = ([field, value]) => field == name || field == name + ".label" ? picked(value ?? null) : field.startsWith(name + ".") && `${value}` == "true" ? [field.slice(name.length + 1)] : [];
  return [...new Set([...sent, ...widgets].flatMap(own).map(plain).filter(Boolean))];
};
// Check boxes that are all clear say "none of these".
const clearBoxes = (data) => job.questions.filter(({ name, none }) => none && !valuesOf(name, data).length);
const faultIn = ({ values, several, none, needed }, given) => {
  if (!given.length) return needed && !none ? `${values.length ? "Choose" : "Write"} an answer first, or press “Cannot tell”.` : "";
  if (!values.length) return "";
  if (given.length > 1 && (!several || given.includes(none))) return several ? "Choose some, or none, but not both." : "Choose only one answer.";
  const allowed = [...values, ...job.problems, none ?? ""].map(plain);
  return given.every((value) => allowed.includes(value)) ? "" : `The answer must be one of: ${values.join(", ")}.`;
};
const fault = (data) => {
  if (data.has(job.problemField)) return "";
  const answers = new Map();
  for (const question of job.questions) {
    const applies = Object.entries(question.when).every(([name, wanted]) => wanted.some((value) => answers.get(name)?.includes(plain(value))));
    if (!applies) continue;
    answers.set(question.name, valuesOf(question.name, data));
    const found = faultIn(question, answers.get(question.name));
    if (found) return job.questions.length > 1 ? `${question.ask} ${found}` : found;
  }
  return "";
};
const mayLeave = (form, submitter) => !isLeaving(form) || !(warning.textContent = fault(new FormData(form, submitter)));

// Added as the event sets out, so that it follows all of the template's own handlers, which may fill a field.
const check = (event) => event.defaultPrevented || mayLeave(event.target, event.submitter) || event.preventDefault();
addEventListener("submit", ({ submitter }) => {
  // A template may disable its button for good once it is pressed.
  if (submitter) setTimeout(() => warning.textContent && (submitter.disabled = false));
  document.removeEventListener("submit", check);
  document.addEventListener("submit", check);
}, true);
const { submit } = HTMLFormElement.prototype;
HTMLFormElement.prototype.submit = function () {
  if (mayLeave(this)) submit.call(this);
};
addEventListener("formdata", ({ target, formData }) => {
  if (!isLeaving(target)) return;
  if (comment.value) formData.set(job.commentField, comment.value);
  if (!formData.has(job.problemField)) for (const { name, none } of clearBoxes(formData)) formData.set(name, none);
}, true);
addEventListener("input", () => (warning.textContent = ""), true);

// The second half of a double click would answer the next item.
addEventListener("click", (event) => {
  if (event.detail < 2 || event.target.closest("button, input")?.type != "submit") return;
  event.preventDefault();
  event.stopPropagation();
}, true);
// Enter in a field presses the form's first button, which must not be a vote.
addEventListener("keydown", (event) => {
  const { form, type, localName } = event.target, first = [...(form ?? [])].find((control) => control.type == "submit");
  if (event.key == "Enter" && localName == "input" && !/submit|button/.test(type) && job.questions.some(({ name }) => name == first?.name)) event.preventDefault();
});
