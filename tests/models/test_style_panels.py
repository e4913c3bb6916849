import numpy as np
import pytest

from models.analysis import explain
from models.features import style
from tests.models.specimens import analysed, slip


@pytest.mark.parametrize("script", ["latin", "arabic"])
@pytest.mark.parametrize("writer", [1, 2])
def test_the_channels_shares_add_up_to_the_cosine_that_is_scored(script, writer):
    questioned, known = (analysed(each).profile.writing for each in (slip(writer, 1, script), slip(1, 0, script)))
    shares = style.channel_shares(questioned.pooled, known.pooled, script)
    assert shares.sum() == pytest.approx(questioned.style.direction @ known.style.direction, abs=1e-4)


def test_a_channels_map_adds_up_to_what_is_pooled():
    mask, channels = analysed(slip(1)).pages[0].ink.mask, np.array([3, 40])
    sums, _ = style.part_sums(mask)
    assert style.channel_maps(mask, channels).sum((1, 2)) == pytest.approx(sums[0, channels], rel=1e-3)


def test_the_weightiest_shapes_for_and_against_are_cut_from_the_ink_of_both_sides():
    greys = slip(2, 1), slip(1)
    questioned, known = map(analysed, greys)
    in_favour, against = (panel for panel in explain(questioned, [known]).chart if panel.source == "style")
    assert (in_favour.in_favour, against.in_favour) == (True, False)

    pooled = questioned.profile.writing.pooled
    shares = style.channel_shares(pooled, known.profile.writing.pooled, "latin")
    leading = [in_favour.rows[0].questioned, against.rows[0].questioned]
    assert leading == pytest.approx(style.prevalence(pooled, "latin")[[shares.argmax(), shares.argmin()]])
    for panel in (in_favour, against):
        for grey, exhibits in zip(greys, (panel.questioned, panel.known), strict=True):
            assert len(exhibits) == len(panel.rows) == 4
            for x, y, width, height in (each.box for each in exhibits):
                assert grey[max(y, 0) : y + height, max(x, 0) : x + width].min() < 128
