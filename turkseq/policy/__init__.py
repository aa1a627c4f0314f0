"""Beliefs in, orders out. No I/O."""
