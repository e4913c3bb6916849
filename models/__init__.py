"""Page to evidence: cleaning, reading, features and likelihood ratios."""
