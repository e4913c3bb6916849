"""Sheets that bear several signatures: cheques, which are judged against a mandate, and signature cards."""
