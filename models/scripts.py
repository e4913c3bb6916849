"""The table of scripts. A script is a row here, and the weights that carry its name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from string import ascii_letters, digits
from typing import Literal

from models.arabic_forms import ALL_FORMS, positional_forms

ScriptName = str
"""A key of `SCRIPTS`. It appears in the names of weight files, in JSON and in stored records."""


@dataclass(frozen=True)
class Orthography:
    """What a script's recogniser reads, and which of its letters are compared."""

    alphabet: str
    """The recogniser's labels, in the order of its outputs: the CTC blank, the space, and then the letters."""
    normal_form: Literal["NFKC", "NFKD"]
    """The Unicode form that typed text is brought to. NFKD splits off the accents, which are then dropped."""
    respellings: Mapping[int, int]
    """A translation table from other ways of typing a sign to the one in the alphabet."""
    letter_classes: tuple[str, ...]
    """The classes of shape that are compared. The first is empty, and takes digits and punctuation."""
    fonts: tuple[str, ...]
    """The names of the font files in which extra training lines are set. Those not installed are left out."""
    letters_of: Callable[[str], list[str]] = list
    """Splits a word into names of `letter_classes`."""
    lexemes: tuple[str, ...] = ()
    """The rows of the table of lexemes that occur in this script."""
    searched_as: Mapping[int, int] = field(default_factory=dict)
    """A translation table that merges the letters which word spotting does not tell apart."""
    starts_from: ScriptName | None = None
    """With few transcribed lines, the recogniser starts from this earlier script's and aligns more text itself."""


@dataclass(frozen=True)
class Script:
    """One writing system."""

    name: ScriptName
    working_height: float
    """The typical height of a connected stroke at the working size, in pixels. It makes all scripts' letters alike."""
    training_sets: tuple[str, ...]
    """How the names of the public sets in this script begin. Any other set names its script in a `script` column."""
    right_to_left: bool = False
    columns_per_stroke: float = 2.0
    """How far a line is stretched for reading, so that a letter takes about three of the recogniser's frames."""
    classifier_shares: tuple[float, float, float] = (0.22, 0.03, 0.02)
    """The shares of the script classifier's examples that are this script's pages, single words and type."""
    orthography: Orthography | None = None
    """None for a script with no recogniser, which is compared by its macro features and its style alone."""


LATIN = Script(
    name="latin",
    working_height=26.0,
    training_sets=("iam", "csafe", "cedar"),
    classifier_shares=(0.22, 0.07, 0.04),
    orthography=Orthography(
        alphabet="\0 " + ascii_letters + digits + ".,-\"'();:?!/&",
        normal_form="NFKD",
        respellings=str.maketrans("‘’“”–—øØłŁ", "''\"\"--oOlL"),
        letter_classes=("", *ascii_letters),
        lexemes=("th", "he", "d", "f"),
        fonts=(
            *("dkg", "dkgIt", "Breip", "DancingScript-Regular", "Ecolier-court", "Kristi", "Rufscript010"),
            *("ComicNeue-Light", "ComicNeue-Italic", "NotoSans-Italic"),
        ),
    ),
)
ARABIC = Script(
    name="arabic",
    working_height=22.0,
    training_sets=("icfhr2012", "khatt", "ahawp", "ahdb", "hmbd"),
    right_to_left=True,
    columns_per_stroke=3.8,
    orthography=Orthography(
        alphabet="\0 ءآأؤإئابةتثجحخدذرزسشصضطظعغفقكلمنهوىي" + digits + '.،-"():؛؟!/',
        normal_form="NFKC",
        respellings=str.maketrans("٠١٢٣٤٥٦٧٨٩,;?–«»“”کیٱ", digits + '،؛؟-""""كيا'),
        letter_classes=("", *ALL_FORMS),
        letters_of=positional_forms,
        searched_as=str.maketrans("آأإىةؤئ", "ااايهوي"),
        starts_from=LATIN.name,
        fonts=(
            *("Amiri-Regular", "Amiri-Slanted", "NotoNaskhArabic-Regular", "NotoSansArabic-Regular"),
            *("NotoNastaliqUrdu-Regular", "KacstPen", "KacstBook", "KacstFarsi", "KacstLetter", "KacstNaskh"),
            *("KacstQurn", "KacstOffice", "ae_Tholoth", "ae_Nice"),
        ),
    ),
)

SCRIPTS: dict[ScriptName, Script] = {script.name: script for script in (LATIN, ARABIC)}
"""In the order of the script classifier's outputs, so a new row goes last."""


def readable_scripts() -> list[ScriptName]:
    """The scripts that have a recogniser."""
    return [name for name, script in SCRIPTS.items() if script.orthography]


def orthography_of(script: ScriptName) -> Orthography:
    """The orthography of one of the `readable_scripts`."""
    if not (orthography := SCRIPTS[script].orthography):
        raise LookupError(f"The script {script} has no recogniser.")
    return orthography


def lexemes_of(script: ScriptName) -> tuple[str, ...]:
    """The texts of the lexemes that are looked for in a script."""
    orthography = SCRIPTS[script].orthography
    return orthography.lexemes if orthography else ()
