"""The sources of evidence, measured on Ink and Layout."""
