"""The recipe of the script and orientation classifier."""
