"""Cut ink into lines, words and characters."""
