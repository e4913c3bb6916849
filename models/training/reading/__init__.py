"""Recipes for the recognisers, the gap network, and the lexeme and character models."""
