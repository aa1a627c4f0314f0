"""The reconcile cycle and the process that runs it."""
