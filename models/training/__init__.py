"""The seeded recipes that make every shipped weight."""
