// Turns an item into elements. Building them early is what preloads its media.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function itemElements(item) {
  if (item.frame) return [frame(item)];
  return item.fields.map((field) => {
    const heading = item.fields.length > 1 ? [element("h2", {}, field.name)] : [];
    return element("section", { className: field.kind }, ...heading, content(field));
  });
}

function content({ kind, name, value }) {
  if (kind === "text") {
    return value.trim() ? element("p", { dir: "auto" }, value) : missing("(empty)");
  }
  const media =
    kind === "image"
      ? element("img", { alt: `The image to label: ${name}`, src: value })
      : element("audio", { controls: true, preload: "auto", src: value, title: "P plays it again" });
  media.onerror = () => media.replaceWith(missing(`The ${kind} did not load. Please choose "Broken item".`));
  if (kind === "image") media.onclick = () => media.parentElement.classList.toggle("zoomed");
  return media;
}

function missing(text) {
  return element("p", { className: "missing" }, text);
}

function frame({ assignment, question, frame }) {
  const base = `${location.origin}/frame/${frame.pass}`;
  const address = new URL(frame.url ?? base);
  const added = new URLSearchParams({
    assignmentId: assignment,
    hitId: frame.hit,
    turkSubmitTo: `${base}/submit/to`,
    workerId: frame.worker,
  });
  address.search += `${address.search ? "&" : ""}${added}`;
  const iframe = element("iframe", { title: question });
  iframe.sandbox = "allow-scripts allow-forms allow-popups allow-modals";
  // A page on another host keeps its own origin, for its own storage. It is still not ours.
  if (address.origin !== location.origin) iframe.sandbox.add("allow-same-origin");
  if (frame.height > 0) iframe.style.height = `${frame.height}px`;
  iframe.src = address;
  return iframe;
}
