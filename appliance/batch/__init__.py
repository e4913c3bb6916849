"""Many comparisons from a list."""
