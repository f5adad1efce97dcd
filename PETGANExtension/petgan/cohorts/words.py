"""The many ways in which tables spell a label, a split, an origin or a tracer."""

import re
import unicodedata

from petgan.cohorts.sheets import Sheet, column_key
from petgan.core.cohort import AMYLOID_LABELS, PROGRESSION_LABELS
from petgan.core.errors import PetganError
from petgan.core.tracers import find_tracer

SUBJECT_COLUMNS = ("subject", "subject_id", "participant_id", "participant", "patient_id", "ptid")
VISIT_COLUMNS = ("visit", "visit_id", "session", "session_id", "viscode")

_MISSING = {"", "n/a", "na", "n.a.", "#n/a", "nan", "null", "none", "unknown", "missing", "?", "."}
_DASHES = str.maketrans("−–—", "---")


def _spellings(**words: str) -> dict[str, str]:
    return {one: word for word, others in words.items() for one in (word, *others.split())}


_LABELS = _spellings(
    negative="neg -",
    positive="pos +",
    stable="smci s-mci mci-s mci-nc mcinc nonconverter non-converter",
    progressive="pmci p-mci mci-p mci-c mcic converter progressor",
)
_BINARY = _spellings(no="0 0.0 0,0 false", yes="1 1.0 1,0 true")
_SPLITS = _spellings(train="training", validation="val valid dev", test="testing")
_ORIGINS = _spellings(real="", simulated="", synthetic="generated")


def plain(cell: str) -> str:
    """For comparing. macOS stores Korean and accented names in pieces; East Asian input is wide."""
    return unicodedata.normalize("NFKC", cell).casefold().translate(_DASHES)


def is_missing(cell: str) -> bool:
    return plain(cell) in _MISSING | {"-"}


def is_label(cell: str) -> bool:
    """Whether it is a word that can only be a label, as 1 and 0 are not."""
    return not is_missing(cell) and _label_word(cell) in _LABELS


def read_labels(sheet: Sheet, column: str | None) -> dict[int, str]:
    """By row. 1 and 0 are amyloid labels, unless the column's name or other cells say otherwise."""
    if column is None:
        return dict.fromkeys(sheet.rows, "")
    words = {number: _label_word(cells[column]) for number, cells in sheet.rows.items()}
    seen = set(words.values())
    is_progression = bool(re.search("progress|conver", column_key(column))) or any(
        _LABELS.get(word) in PROGRESSION_LABELS for word in seen
    )
    classes = PROGRESSION_LABELS if is_progression else AMYLOID_LABELS
    # Beside "negative" or 0, and with no "+" in the column, a dash may well mean "not read".
    dash_is_unclear = "+" not in seen and bool(seen & {"negative", "neg", "0", "no", "false"})
    labels = {}
    for number, word in words.items():
        cell = sheet.rows[number][column]
        if plain(cell) == "-" and dash_is_unclear:
            raise sheet.fault(
                number, f"the label '{cell}' could mean negative or unknown. Write one of those."
            )
        label = classes[_BINARY[word] == "yes"] if word in _BINARY else _LABELS.get(word)
        if label is None and word not in _MISSING:
            raise sheet.fault(
                number,
                f"the label {cell!r} is not known. Use positive or negative, pMCI or sMCI, or n/a.",
            )
        if label and label not in classes:
            raise sheet.fault(
                number,
                f"'{cell}' is an amyloid label in a column of progression labels. "
                "Keep one kind of label in a column.",
            )
        labels[number] = label or ""
    return labels


def read_split(cell: str) -> str:
    return _choose(cell, _SPLITS, "split")


def read_origin(cell: str) -> str:
    return _choose(cell, _ORIGINS, "origin")


def read_tracer_name(cell: str) -> str:
    return "" if is_missing(cell) else find_tracer(plain(cell)).name


def _choose(cell: str, spellings: dict[str, str], what: str) -> str:
    if is_missing(cell):
        return ""
    if plain(cell) not in spellings:
        choices = ", ".join(dict.fromkeys(spellings.values()))
        raise PetganError(f"the {what} {cell!r} is not known. Use one of: {choices}.")
    return spellings[plain(cell)]


def _label_word(cell: str) -> str:
    """Without the words around it: `Aβ+`, `amyloid-negative` and `stable MCI` lose theirs."""
    word = re.sub(r"[\s_]", "", plain(cell))
    word = re.sub(r"^(amyloid|abeta|aβ|ab|a)(?:-?(?=pos|neg)|(?=[+-]$))", "", word)
    return re.sub(r"(?<=stable)-?mci$|(?<=progressive)-?mci$", "", word)
