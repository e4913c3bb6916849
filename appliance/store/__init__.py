"""Everything that is kept, in one SQLCipher database. Each function of a table's module takes an open transaction."""
