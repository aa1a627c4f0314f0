"""The daemon's SQLite state."""
