"""The text of a list, transcript or lexicon, in whichever encoding Excel or Notepad saved it."""

from pathlib import Path

from charset_normalizer import from_bytes

from scanner.errors import UnusableInput

ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "cp1256"]
"""The only candidates. Without "ascii" among them the detector does not give valid UTF-8 its precedence."""
JUDGED_BYTES = 1 << 20
"""The start of the file is judged in one piece, because samples could miss a list's few accented names."""
MAX_MESS = 1.0
"""The detector's measure of disorder. Its default suits prose, and file names are less orderly."""


def decode(content: bytes, path: Path) -> str:
    """The text of the file at `path`, without any byte order mark."""
    match = from_bytes(content, steps=1, chunk_size=JUDGED_BYTES, threshold=MAX_MESS, cp_isolation=ENCODINGS).best()
    if match is None:
        raise UnusableInput("{path} is not UTF-8 text. Save it as UTF-8.", path=path)
    return str(match)
