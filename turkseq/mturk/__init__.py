"""The requester's side of the MTurk API."""
