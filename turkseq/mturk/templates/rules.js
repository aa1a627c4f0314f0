// What HTML cannot say by itself: which questions apply, and that check boxes need an answer.
const followRules = (form) => {
  const update = ({ target }) => {
    for (const question of form.querySelectorAll("fieldset")) {
      const boxes = [...question.querySelectorAll("[type=checkbox]")];
      const excludes = (box) => box != target && ("alone" in box.dataset || "alone" in target.dataset);
      if (boxes.includes(target)) boxes.filter(excludes).forEach((box) => (box.checked = false));
      boxes[0]?.setCustomValidity(boxes.some((box) => box.checked) ? "" : "Choose at least one.");
      const given = new FormData(form), conditions = Object.entries(JSON.parse(question.dataset.when ?? "{}"));
      question.hidden = question.disabled = !conditions.every(([name, wanted]) => given.getAll(name).some((value) => wanted.includes(value)));
    }
  };
  form.addEventListener("change", update);
  // A browser may put earlier answers back after a reload.
  addEventListener("pageshow", update);
};
