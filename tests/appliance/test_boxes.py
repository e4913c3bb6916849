import pytest

from appliance.boxes import parse_box
from scanner.errors import UsageError


@pytest.mark.parametrize("text", ["10,0,30,40", " 10, 0, 30, 40 ", "10 0 30 40", "[10, 0, 30, 40]"])
def test_a_box_is_read_as_it_is_typed_or_copied_from_json(text):
    assert parse_box(text) == (10, 0, 30, 40)


@pytest.mark.parametrize("text", ["", "1,2,3", "1,2,3,4,5", "-1,2,3,4", "1,2,0,4", "1.5,2,3,4", "1,2,3," + "9" * 5000])
def test_anything_else_is_no_box(text):
    with pytest.raises(UsageError, match="four whole numbers"):
        parse_box(text)
