"""What text and signatures share: the types from a profile to a light, and the calibration between them."""
