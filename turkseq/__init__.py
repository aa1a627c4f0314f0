"""Buys crowd labels one at a time, only where another label is worth its price."""

__version__ = "0.3.0"
