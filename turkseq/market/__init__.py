"""An MTurk-compatible marketplace with a worker site."""
