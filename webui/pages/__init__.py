"""The pages, one blueprint for each sort of work."""
