// A requester's own page, as the one field of an item.

// `submitted` is called with the form's fields when relay.js sends them, and `loaded` after each page in the frame.
export function frameField({ assignment, title, frame }, submitted, loaded) {
  const base = `${location.origin}/frame/${frame.pass}`;
  const address = new URL(frame.url ?? base);
  const added = new URLSearchParams({
    assignmentId: assignment,
    hitId: frame.hit,
    turkSubmitTo: `${base}/submit/to`,
    workerId: frame.worker,
  });
  address.search += `${address.search ? "&" : ""}${added}`;
  const iframe = element("iframe", { title, submitted });
  iframe.sandbox = "allow-scripts allow-forms allow-popups allow-modals";
  // A page on another host keeps its own origin, for its own storage. It is still not ours.
  if (address.origin !== location.origin) iframe.sandbox.add("allow-same-origin");
  if (frame.height > 0) iframe.style.minHeight = `${frame.height}px`;
  iframe.onload = () => {
    iframe.contentWindow.focus(); // so that its keys work without a click
    loaded();
  };
  iframe.src = address;
  return { name: title, kind: "frame", value: iframe };
}

FIELD_VIEWS.frame = ({ value }) => [value];

addEventListener("message", ({ source, data }) => {
  const iframe = document.querySelector("#item iframe");
  if (source === iframe?.contentWindow && data?.turkseqForm) iframe.submitted(data.turkseqForm);
});
