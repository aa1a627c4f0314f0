// Draws each item of a marked quiz above its mark.

for (const entry of document.querySelectorAll("[data-item]")) entry.prepend(itemView(JSON.parse(entry.dataset.item)));
