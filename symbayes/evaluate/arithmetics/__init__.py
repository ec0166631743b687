"""One table of operations for each kind of number that a compiled expression can run on."""
