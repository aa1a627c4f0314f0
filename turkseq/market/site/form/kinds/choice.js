// One class out of several.

KINDS.choice = Options;
