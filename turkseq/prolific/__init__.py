"""Recruiting through Prolific: one study per job, its places, and pay for sittings."""
