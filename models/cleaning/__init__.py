"""Page to Ink: the handwriting alone, upright and at one size."""
