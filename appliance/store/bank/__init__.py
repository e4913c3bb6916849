"""What a bank keeps beside people and cases: accounts, cheques, the review queue, and its other devices."""
