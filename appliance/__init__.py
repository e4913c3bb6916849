"""The work of a counter: cases, enrolled writers, the store, reports, settings and the command line."""
