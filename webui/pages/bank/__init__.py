"""The bank's pages: accounts, signature cards, the review queue, statistics and the roster."""
