"""From the differences between two profiles to a calibrated opinion."""
