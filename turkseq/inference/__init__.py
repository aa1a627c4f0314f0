"""Votes in, beliefs out. No I/O."""
