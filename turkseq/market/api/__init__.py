"""The Requester API. Each operation is a function from the request's fields to the reply's."""
