"""Language models as priced workers: the prompt, the call, and the record of what each call came to."""
