"""The settings that every operation takes."""

import sqlite3
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from turkseq.base.errors import TurkseqError
from turkseq.base.settings import Settings, given_settings
from turkseq.store.binding import binding_of, refuse_other_terms
from turkseq.store.store import Store


def bound_settings(*, strict: bool = False, **flags: object) -> Settings:
    """The state folder's own marketplace and fees win over the shell's.

    A flag that says otherwise is refused, and with `strict` so is a variable.
    """
    given = given_settings(**flags)
    binding = _binding_in(Settings(**given).home)
    refuse_other_terms(binding, {name: value for name, value in given.items() if strict or flags.get(name)})
    return Settings(**given | binding)


def bound_now(settings: Settings) -> Settings:
    """For a process that may have started before the state folder was bound."""
    return replace(settings, **_binding_in(settings.home))


def _binding_in(home: Path) -> dict[str, Any]:
    # The operation itself reports a store that is missing or damaged.
    with suppress(TurkseqError, sqlite3.DatabaseError), Store.open(home) as store:
        return binding_of(store)
    return {}
