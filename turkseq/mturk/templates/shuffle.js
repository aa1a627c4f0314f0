// Deals each group of compared columns out among their headings, the same way whenever this worker sees this HIT.
const shuffle = (form, groups) => {
  const query = new URLSearchParams(location.search), seed = query.get("workerId") ? query.get("workerId") + query.get("hitId") : query.get("assignmentId");
  const mix = (hash, character) => (hash = Math.imul(hash ^ character.charCodeAt(), 0x85ebca6b)) ^ (hash >>> 15);
  const draw = (name) => [...`${name} ${seed} ${name}`].reduce(mix, 1);
  const section = (name) => form.querySelector(`[data-column="${name}"]`), moved = {};
  for (const group of groups) {
    const order = [...group].sort((a, b) => draw(a) - draw(b)), contents = order.map((name) => section(name).lastChild);
    group.forEach((name, n) => section((moved[order[n]] = name)).append(contents[n]));
  }
  // A question or an option that is about a column takes its new heading, and its place among its neighbours.
  for (const part of form.querySelectorAll("[data-about]")) {
    part.querySelector("b").textContent = part.dataset.about = moved[part.dataset.about];
    while (part.previousSibling?.dataset?.about > part.dataset.about) part.previousSibling.before(part);
  }
  for (const left of form.querySelectorAll("[data-left]")) left.value = left.parentNode.querySelector("input").value;
};
