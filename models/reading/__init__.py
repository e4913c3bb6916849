"""Ink to Layout: lines, words, letters and their text."""
