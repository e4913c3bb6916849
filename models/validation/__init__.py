"""Labelled samples to error rates, and to a calibration that is refitted on them."""
