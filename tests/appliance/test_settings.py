import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.settings import ScannerSettings, Settings, load_settings, parse_settings, text_of
from scanner.errors import UsageError


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.text(), st.dictionaries(st.text(), st.text() | st.booleans() | st.integers(0, 999) | st.floats(0, 1e20)))
def test_written_settings_read_back_the_same(device, options):
    written = Settings(scanner=ScannerSettings(device, network=True, options=options), pins={"green": 4})
    assert parse_settings(text_of(written)) == written


def test_a_file_saved_on_windows_is_read(tmp_path):
    (tmp_path / "settings.toml").write_bytes("\ufeff[counter]\r\nsite = 'الميناء'\r\nlight_threshold = 2\r\n".encode())
    counter = load_settings(tmp_path).counter
    assert (counter.site, counter.light_threshold) == ("الميناء", 2)


def test_a_file_in_another_encoding_is_not_misread(tmp_path):
    (tmp_path / "settings.toml").write_bytes("[counter]\nsite = 'Orléans'".encode("cp1252"))
    with pytest.raises(UsageError, match="UTF-8"):
        load_settings(tmp_path)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[counter]\nlight_treshold = 2", "counter.light_treshold is not a setting"),
        ("[counter]\nlight_threshold = 0", "from 0.5 to 4"),
        ("[counter]\nlight_threshold = nan", "from 0.5 to 4"),
        ("[retention]\ncase_days = '30'", "type int"),
        ("[server]\nhosts = [7]", "server.hosts"),
        ("[counter]\nlanguage = 'fr'", "en, ar"),
        ("[counter", "Expected"),
    ],
)
def test_a_wrong_setting_is_named(text, words):
    with pytest.raises(UsageError, match=words):
        parse_settings(text)
