"""`sk.roster`: the cheapest shifts that meet the goals."""
