"""Recipes for the networks that find the handwriting and say what it is."""
