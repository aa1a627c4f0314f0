// Which key presses which button.

const KEYS = [..."1234567890QWERTYUIOPASDFGHJKLZXCVBNM"];
const KEY_SIGNS = { ArrowLeft: "←", ArrowRight: "→", Backspace: "⌫", Delete: "Del", Escape: "Esc" };

// What a press may mean, best first: the character typed, then the key's place on a US keyboard.
function keysPressed({ key = "", code, shiftKey }) {
  const typed = key.length === 1 ? key.toUpperCase() : key;
  const [, row, place] = /^(Digit|Key)(.)$/.exec(code) ?? [];
  if (row === "Digit" && !shiftKey) return [typed, place]; // French keys type digits only with Shift
  if (row === "Key" && /[^ -~]/.test(key)) return [typed, place];
  return code === "Slash" ? [typed, "/"] : [typed];
}

// The key that an option's name asks for, as "0", "b", "3 stars" and "Answer B" do.
function keyInName(name) {
  const words = name.length === 1 ? [name.toUpperCase()] : name.split(/[\s():]+/);
  return words.find((word) => /^[\d\p{Lu}]$/u.test(word));
}

function ownKeys(names) {
  const asked = names.map(keyInName);
  const hasRivals = (key) => asked.filter((other) => other === key).length > 1;
  return asked.map((key, n) => (!hasRivals(key) || names[n] === key ? key : undefined));
}

// The keys of each question's options, and of each action. An action gives way to an option that is named after
// its key, and keeps the same key from one question of a form to the next.
function assignKeys(namesByQuestion, wishes) {
  const owns = namesByQuestion.map(ownKeys);
  const named = owns.flat();
  const unwished = KEYS.filter((key) => !wishes.flat().includes(key));
  const letters = unwished.filter((key) => !named.includes(key) && !/\d/.test(key));
  const actions = wishes.map((keys) => keys.map((key) => (named.includes(key) ? letters.pop() : key)).filter(Boolean));
  const options = owns.map((own) => {
    const spare = unwished.filter((key) => !own.includes(key) && !actions.flat().includes(key));
    return own.map((key) => (/\d/.test(key) ? [key] : [key, spare.shift()]).filter(Boolean));
  });
  return [options, actions];
}

function setKeys(button, keys) {
  button.querySelector("kbd")?.remove();
  button.setAttribute("aria-keyshortcuts", keys.join(" "));
  const key = keys.find((each) => each !== button.querySelector("bdi")?.textContent); // a scale's "3" needs no hint
  if (key) button.prepend(element("kbd", { ariaHidden: "true" }, KEY_SIGNS[key] ?? key));
}
