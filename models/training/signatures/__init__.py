"""Recipes for the signature network, its ensemble and its calibration."""
