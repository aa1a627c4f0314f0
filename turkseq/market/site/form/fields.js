// An item's columns.

const QUIET_TRIES = 3; // to load media, before the failure is mentioned

const FIELD_VIEWS = {
  text: ({ value }) => [value.trim() ? element("p", { dir: "auto" }, value) : element("p", { className: "missing" }, "(empty)")],
  // The server has cleaned it, whoever wrote it.
  html({ value }) {
    const markup = element("div", { className: "markup", dir: "auto", innerHTML: value });
    markup.querySelectorAll("table").forEach((table) => (table.tabIndex = 0)); // a wide one scrolls
    markup.querySelectorAll("img:not([alt])").forEach((image) => (image.alt = "[image]")); // one on another host has lost its address
    return [markup];
  },
  image({ name, value }) {
    const image = element("img", { alt: `The image to label: ${name}`, draggable: false });
    image.addEventListener("load", () => {
      image.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight || 1);
      image.style.setProperty("--natural", `${image.naturalWidth}px`);
    });
    image.onclick = (event) => zoom(image, event.clientX, event.clientY);
    return [element("div", { className: "picture" }, image), loading(image, value, "image", "load")];
  },
  audio({ value }) {
    const audio = element("audio", { controls: true, preload: "auto", title: "The sound to label" });
    return [audio, loading(audio, value, "sound", "loadedmetadata")];
  },
  video({ value }) {
    const video = element("video", { controls: true, preload: "metadata", playsInline: true, title: "The video to label" });
    return [video, loading(video, value, "video", "loadedmetadata")];
  },
};

// An element for each column, or for each row of columns that stand side by side.
function fieldElements({ fields, side_by_side: rows = [] }) {
  const sections = fields.map((field) => {
    const heading = fields.length > 1 ? [element("h2", { dir: "auto" }, field.name)] : [];
    const kind = field.value === "" ? "text" : field.kind;
    return element("section", { className: `field ${kind}` }, ...heading, ...FIELD_VIEWS[kind](field));
  });
  const sectionOf = (name) => sections[fields.findIndex((field) => field.name === name)];
  return fields.flatMap(({ name }, n) => {
    const row = rows.find((names) => names.includes(name));
    if (!row) return [sections[n]];
    return row[0] === name ? [element("div", { className: "side-by-side" }, ...row.map(sectionOf))] : [];
  });
}

// An item with no form around it.
function itemView(item) {
  return element("div", { className: "item-view" }, ...fieldElements(item));
}

// Loads media, and returns a line that says how that is going. A failure may be the network's, so it is
// tried again for as long as the item is on show.
function loading(media, source, noun, loaded) {
  const status = element("p", { className: "loading" }, `Loading the ${noun}…`);
  let failures = 0;
  const retry = () => {
    if (media.isConnected || failures < QUIET_TRIES) media.src = source;
    else media.addEventListener("shown", retry, { once: true });
  };
  media.addEventListener(loaded, () => {
    status.remove();
    media.dispatchEvent(new Event("arrived", { bubbles: true }));
  });
  media.onerror = () => {
    failures += 1;
    setTimeout(retry, 400 * Math.min(failures, 10));
    if (failures !== QUIET_TRIES) return;
    status.className = "missing";
    status.textContent = `The ${noun} did not load. Still trying: it is broken only if your connection works and it never appears.`;
  };
  media.src = source;
  return status;
}

// Enlarges or shrinks an image, and keeps the spot at (x, y) where it is.
function zoom(image, x, y) {
  const picture = image.parentElement;
  const before = image.getBoundingClientRect();
  picture.classList.toggle("zoomed");
  const after = image.getBoundingClientRect();
  const scale = after.width / before.width;
  picture.scrollBy(after.left + (x - before.left) * scale - x, after.top + (y - before.top) * scale - y);
  picture.tabIndex = -1;
  picture.focus({ preventScroll: true }); // the arrow keys now move it
}
