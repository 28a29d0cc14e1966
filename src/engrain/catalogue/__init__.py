"""The catalogue: every operation is one typed function, from which all the ways in derive."""
