// Refuses a file that is too large before it is sent, and says that a long upload is under way.

const file = document.querySelector("#table");
const button = file.form.querySelector("button");

file.addEventListener("change", () => {
  const most = Number(file.dataset.mostBytes);
  file.setCustomValidity(file.files[0]?.size > most ? `That is too large. The limit is ${most / 1e6} MB.` : "");
  file.reportValidity();
});
file.form.addEventListener("submit", () => Object.assign(button, { disabled: true, textContent: "Reading it…" }));
addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: "Upload" }));
