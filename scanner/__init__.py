"""Paper or file to Page: image and PDF files, SANE devices and the simulated scanner."""
