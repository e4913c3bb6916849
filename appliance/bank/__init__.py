"""Work on many records at once: a register or a folder to enrol, a day's cheques, and the roster between devices."""
