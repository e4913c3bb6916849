"""Signatures: find them on a sheet, describe them, and weigh one against references."""
