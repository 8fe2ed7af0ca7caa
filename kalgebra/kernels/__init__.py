"""`Kernel`, the closure operations and the catalogue."""
