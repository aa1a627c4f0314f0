"""Simulated and recorded crowds, and ways to run a policy against them."""
