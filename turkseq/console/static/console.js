// What every page has: copying a link, and keeping the parts marked `data-live` up to date.

const LEAST_PAUSE = 3000; // milliseconds
const REST = 20; // times as long as the last refresh took, so that a heavy page leaves the machine to others
const UNREACHABLE = "The console does not answer, so this page may be out of date. Is “turkseq run” still running?";
const SIGNED_OUT = "Your link has been replaced, so this page is no longer kept up to date.";

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const field = target.previousElementSibling;
  field.select();
  await navigator.clipboard.writeText(field.value);
  target.textContent = "Copied";
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-at-once] :is(select, [type=checkbox])")) target.form.requestSubmit();
});

// Long text outlasts a cancelled or refused change, until the stored text is another.
for (const box of document.querySelectorAll("[data-draft]")) {
  const key = `${location.pathname} ${box.name}`;
  const [stored, typed] = JSON.parse(sessionStorage.getItem(key)) ?? [];
  if (stored === box.defaultValue) box.value = typed;
  const keep = () => {
    sessionStorage.setItem(key, JSON.stringify([box.defaultValue, box.value]));
    box.classList.toggle("unsaved", box.value !== box.defaultValue);
  };
  box.addEventListener("input", keep);
  keep();
}

export function warn(text) {
  const banner = document.querySelector("#offline");
  banner.hidden = !text;
  if (text && banner.textContent !== text) banner.textContent = text;
}

function isInUse(part) {
  const selection = getSelection();
  return part.matches(":has(:focus-visible, :active)") || (!selection.isCollapsed && part.contains(selection.anchorNode));
}

async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Live": "1" } }).catch(() => null);
  warn(response ? response.status === 403 && SIGNED_OUT : UNREACHABLE);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (next && !part.isEqualNode(next) && !isInUse(part)) part.replaceWith(next);
  }
}

async function keepFresh() {
  for (let took = 0; ; ) {
    await new Promise((wake) => setTimeout(wake, Math.max(LEAST_PAUSE, REST * took)));
    const started = performance.now();
    if (!document.hidden) await refresh().catch(() => null); // the reply was cut short
    took = Math.min(performance.now() - started, 3000);
  }
}

if (document.querySelector("[data-live]")) keepFresh();
