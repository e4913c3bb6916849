"""PDF reports: of a case, and of a validation."""
