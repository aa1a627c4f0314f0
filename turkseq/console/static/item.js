// Draws an item with the worker site's own code.

const holder = document.querySelector("#shown");
holder.append(itemView(JSON.parse(holder.dataset.item)));
