from decimal import Decimal

import pytest

from appliance.amounts import Notation, UnreadableCell, parse_amount
from appliance.batch.dates import order_shown_by, parse_date


@pytest.mark.parametrize(
    "cell",
    ["1234.5", "1,234.50", "1.234,50", "1\u00a0234,50 €", "$1,234.50", "CHF 1'234.50", "Rs. 1,234.50", "١٬٢٣٤٫٥٠"],
)
def test_an_amount_is_read_as_it_is_saved(cell):
    assert str(parse_amount(cell)) == "1234.50"


@pytest.mark.parametrize("cell", ["1,234", "1.234", "-5", "(5.00)", "5k", "0", "1,23,4", "1.2E+11", "NaN", "12.5.6"])
def test_an_amount_in_doubt_is_refused_by_name(cell):
    with pytest.raises(UnreadableCell) as refused:
        parse_amount(cell)
    assert cell in str(refused.value)


def test_a_list_settles_thousands_but_three_decimals_only_where_it_has_them():
    assert parse_amount("1,234", Notation.shown_by(["5.50", "7"])) == 1234
    assert parse_amount("1.234", Notation.shown_by(["0.500"])) == Decimal("1.234")
    for cells in (["5.50"], ["5.50", "5,50"]):
        with pytest.raises(UnreadableCell):
            parse_amount("1.234", Notation.shown_by(cells))


@pytest.mark.parametrize(
    "cell",
    ["2026-03-14", "2026/3/14 00:00", "14/03/2026", "3/14/26", "14.03.2026", "14-Mar-26", "March 14, 2026", "46095"],
)
def test_a_date_is_read_as_it_is_saved(cell):
    assert parse_date(cell).isoformat() == "2026-03-14"


def test_a_date_whose_day_and_month_could_be_swapped_needs_its_list():
    assert parse_date("01/02/2026", order_shown_by(["13/02/2026", "2026-01-01"])).month == 2
    with pytest.raises(UnreadableCell, match="01/02/2026' is ambiguous"):
        parse_date("01/02/2026", order_shown_by(["13/02/2026", "02/13/2026"]))
