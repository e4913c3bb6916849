"""What cannot be judged. Each refusal names its reason and its remedy."""

from scanner.errors import UnusableInput


def N_(template: str) -> str:
    """Mark a template for the translation catalogue."""
    return template


class Refusal(UnusableInput):
    """A sample, or a pair of them, that gets no score."""

    message = ""

    def __init__(self, template: str | None = None, /, **values: object) -> None:
        super().__init__(template or self.message, **values)


class Blank(Refusal):
    """Bare paper."""

    message = N_("The page is blank. Check that the written side faces the scanner's glass, and scan it again.")


class PrintOnly(Refusal):
    """Marks, but none made by hand."""

    message = N_("The page has print or rules but no handwriting. Use a page that was filled in by hand.")


class Photograph(Refusal):
    """A picture of something other than a sheet."""

    message = N_("This looks like a photograph of something other than writing. Scan the written page itself.")


class Noise(Refusal):
    """Grain all over."""

    message = N_("The image is noise, with no writing in it. Check the scanner and its lid, and scan again.")


class Drawing(Refusal):
    """Strokes that are not letters."""

    message = N_("The marks on the page look like a drawing, not writing. Use a page with handwritten words.")


class Mirrored(Refusal):
    """Writing that is seen from behind, or that a camera has flipped."""

    message = N_("The writing is mirrored. Scan the written side of the sheet, and turn off any mirroring.")


class Unsigned(PrintOnly):
    """A sheet with marks on it, none of which is a signature."""

    message = N_("No signature was found on the sheet. If it is signed, mark the signature's box.")


class ThirdScript(Refusal):
    """Writing that the models were not validated on."""

    message = N_("The writing is not in a script that the device was validated on. Refer it to an examiner.")


class NotTrained(Refusal):
    """A script, or signatures, that an operator's own weights were made without."""

    message = N_("The installed models were not trained on writing of this kind. Refer it to an examiner.")


class TooLittle(Refusal):
    """Less than a word."""

    message = N_("There is less than one word of handwriting. Ask for at least a line.")


class TooCoarse(Refusal):
    """Too few pixels to a letter."""

    message = N_("The image is too coarse to show the strokes. Scan the page again at 300 dpi.")


class TooLong(Refusal):
    """A strip with more pixels along it than can be resampled."""

    message = N_("The image is more than 32,000 pixels long. Cut it into pages, or scan it at 300 dpi.")


class MixedScripts(Refusal):
    """One script against another."""

    message = N_("The writing is in two different scripts, which cannot be compared. Use samples in one script.")


class SameScan(Refusal):
    """One piece of writing given twice."""

    message = N_("The questioned and the known sample are copies of the same writing. Scan two different samples.")


class NotASignature(Refusal):
    """Text where a signature was asked for."""

    message = N_("This is a page of text, not a signature. Compare it as text, or mark the signature's box.")


class SeveralSignatures(Refusal):
    """More than one signature could be the questioned one."""

    message = N_("The sample holds more than one signature. Mark the box of the one that is meant.")


class StaleProfile(Refusal):
    """Made by other weights, or for the other kind of comparison."""

    message = N_("The samples were not analysed in the same way by the present model. Analyse them again.")
