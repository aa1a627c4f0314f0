"""The web site on which workers label."""
