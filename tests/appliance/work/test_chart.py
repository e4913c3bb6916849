"""The order of the comparison chart."""

from appliance.work.chart import arranged_for
from models.evidence.explanation import Explanation, Panel, Row
from models.evidence.light import Light
from models.evidence.ratio import Ratio
from models.evidence.result import Result
from models.text.letter_panels import NETWORK


def test_the_chart_takes_the_weightiest_panel_of_each_source_in_turn():
    def lexeme(text, log10_lr):
        return Panel("lexemes", text, (Row(NETWORK, 0, 0, 0, log10_lr),))

    characters = [Panel("characters", text, ()) for text in "ea"]
    chart = [Panel("macro", "", ()), lexeme("th", 0.2), lexeme("d", -0.9), lexeme("y", 0.5), *characters]
    ratio = Ratio(1.0, (0.5, 1.5), {"macro": 0.1, "lexemes": -0.6, "characters": 1.5})
    arranged = arranged_for(Result(ratio, Light.GREEN, "model", "text", "latin-page"), Explanation(chart))
    assert [panel.text for panel in arranged.chart] == ["e", "d", "", "a", "y", "th"]
