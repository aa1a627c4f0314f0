// Half-filled forms, kept in the browser under their items' keys. A browser may forbid that, or be full.

const DRAFT_PREFIX = "draft ";
const DRAFT_MS = 7 * 24 * 3600 * 1000;

function ifStorable(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

const drafts = {
  read: ({ key }) => key && ifStorable((storage) => JSON.parse(storage[DRAFT_PREFIX + key]).fields),
  keep: ({ key }, fields) => key && ifStorable((storage) => (storage[DRAFT_PREFIX + key] = JSON.stringify({ fields, made: Date.now() }))),
  drop: ({ key }) => ifStorable((storage) => storage.removeItem(DRAFT_PREFIX + key)),
  dropOld: () => ifStorable((storage) => {
    const isOld = (key) => key.startsWith(DRAFT_PREFIX) && JSON.parse(storage[key]).made < Date.now() - DRAFT_MS;
    Object.keys(storage).filter(isOld).forEach((key) => storage.removeItem(key));
  }),
};
