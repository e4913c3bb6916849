"""Running text: its profile, the fusion of its four sources, and what is shown of it."""
