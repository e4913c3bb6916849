"""Lists, transcripts and lexicons read the same in each encoding that Excel and Notepad write."""

from pathlib import Path

import pytest

from appliance.batch.lists import Listing
from appliance.text_files import decode
from scanner.errors import UnusableInput

WESTERN = [
    [("José.png", "known.png")],
    [("reçu-12.jpg", "Müller.png")],
    [("scans\\Søren_3.pdf", "O’Brien.tif"), ("chèque 17.png", "Peña, María.png")],
    [(f"q{row}.png", "Zoë.png" if row == 77 else f"k{row}.png") for row in range(200)],
]
ARABIC = [
    [("توقيع.png", "محمد.png")],
    [("شيك-17.jpg", "فاطمة.png"), ("رسالة.pdf", "إبراهيم.png")],
    [("scans\\عقد الإيجار.pdf", "عبد الله.tif"), ("q2.png", "خالد.png"), ("q3.png", "عائشة.png")],
]
TOO_SHORT_FOR_A_CODE_PAGE = [[("هدى.png", "known.png")], [("علي.png", "علي.png")]]
OTHER_SCRIPTS = [[("Иван.png", "王.png")], [("✍️.png", "Şule.png")]]
UNICODE = ["utf-8", "utf-8-sig", "utf-16"]


@pytest.mark.parametrize(
    ("rows", "encoding"),
    [(rows, encoding) for rows in WESTERN for encoding in ["cp1252", *UNICODE]]
    + [(rows, encoding) for rows in ARABIC for encoding in ["cp1256", *UNICODE]]
    + [(rows, encoding) for rows in TOO_SHORT_FOR_A_CODE_PAGE + OTHER_SCRIPTS for encoding in UNICODE],
)
def test_a_list_reads_the_same_in_each_encoding(tmp_path, rows, encoding):
    delimiter = "\t" if encoding == "utf-16" else ";"
    text = "".join(delimiter.join(row) + "\r\n" for row in [("questioned", "known"), *rows])
    (tmp_path / "pairs.csv").write_bytes(text.encode(encoding))
    assert [tuple(row.cells) for row in Listing(tmp_path / "pairs.csv", ["questioned", "known"])] == rows


@pytest.mark.parametrize(
    ("text", "code_page"),
    [
        ("Reçu de Hélène, “cent” €\r\n", "cp1252"),
        ("ادفعوا لأمر السيد أحمد\r\nمبلغ 500 دينار\r\n", "cp1256"),
        ("", "ascii"),
    ],
)
def test_a_transcript_reads_the_same_in_each_encoding(text, code_page):
    assert {decode(text.encode(encoding), Path("page.txt")) for encoding in [code_page, *UNICODE]} == {text}


def test_a_file_that_is_not_text_is_refused():
    with pytest.raises(UnusableInput, match=r"page\.txt is not UTF-8 text"):
        decode(b"PK\x03\x04\x14\x00\x06\x00" + bytes(range(256)) * 4, Path("page.txt"))
