"""What the stated intervals share."""

Z_95 = 1.96  # standard errors on each side of a normal 95% interval
