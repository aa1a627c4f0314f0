// The annotator's form on a new job's first items. An answer only moves on to the next.

const root = document.querySelector("#preview");
const items = JSON.parse(root.dataset.items);
let place = 0;

const form = new ItemForm(root, (_, words) => {
  document.querySelector("#tried").textContent = `You answered “${words}”. Nothing is recorded.`;
  showNext();
});

function showNext() {
  place = (place + 1) % items.length;
  form.show(items[place]);
}

form.action("Next item", ["N"], showNext);
form.show(items[place]);

// A second press would find the upload gone.
document.querySelector("form").addEventListener("submit", ({ submitter }) => (submitter.disabled = true));
