"""Where workflows wait: one small interface, and a backend for each kind of store."""
