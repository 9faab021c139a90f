"""A table for a paper. It needs no package, compiles with pdfLaTeX, and is as wide as the line."""

import re
import unicodedata
from collections.abc import Sequence

ROWS_PER_TABLE = 12  # a float cannot run over a page
_LONGEST_WORD = 7
_GAP = "3pt"

_SYMBOLS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a line break they would be read as its options
    **{sign: f"${sign}$" for sign in "<>|"},
    "\\": r"$\backslash$",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "–": "--",
    "—": "---",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "æ": r"\ae{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
}
_GREEK_NAMES = """
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon
    phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega
"""
_GREEK = zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_NAMES.split(), strict=True)
_SYMBOLS |= {letter: f"$\\{name}$" for letter, name in _GREEK}
_SYMBOLS |= dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True))  # TeX has no name for these
_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}


def latex_text(text: str) -> str:
    """A letter that LaTeX's own fonts lack is written as its code, such as U+4E2D."""
    return "".join(map(_letter, unicodedata.normalize("NFKC", text)))


def latex_tables(
    caption: str, header: Sequence[str], rows: Sequence[Sequence[str]], widths: Sequence[float]
) -> str:
    """`widths` are the columns' shares of the line. A cell may hold several lines."""
    # Each column also has a gap on either side.
    columns = "".join(rf"p{{\dimexpr {share:.3f}\linewidth-2\tabcolsep\relax}}" for share in widths)
    lines = []
    for first in range(0, max(len(rows), 1), ROWS_PER_TABLE):
        lines += [
            r"\begin{table}",
            rf"\caption{{{_wrappable('Continued.' if first else caption)}}}",
            rf"\scriptsize\setlength{{\tabcolsep}}{{{_GAP}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            _line(header),
            r"\hline",
            *map(_line, rows[first : first + ROWS_PER_TABLE]),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
    return "\n".join([*lines, ""])


def _line(cells: Sequence[str]) -> str:
    written = (r"\par ".join(map(_wrappable, cell.splitlines())) for cell in cells)
    return " & ".join(rf"\raggedright {cell}" for cell in written) + r" \tabularnewline"


def _wrappable(text: str) -> str:
    """A line may break inside a long word too, but only where nothing else fits."""
    words = [re.findall(f".{{1,{_LONGEST_WORD}}}", word) for word in text.split()]
    # Stretch on either side of each break keeps a justified caption from running over the margin.
    joint = r"\hfil\penalty5000\hfilneg{}"
    return " ".join(
        joint.join(map(latex_text, parts)) if len(parts) > 2 else latex_text("".join(parts))
        for parts in words
    )


def _letter(letter: str) -> str:
    if letter in _SYMBOLS:
        return _SYMBOLS[letter]
    if letter.isascii():
        return letter
    parts = unicodedata.normalize("NFD", letter)
    base, accent = parts[0], parts[1:]
    if accent in _ACCENTS and (base.isascii() or base in _SYMBOLS):
        return f"\\{_ACCENTS[accent]}{{{_letter(base)}}}"
    return rf"\allowbreak U+{ord(letter):04X}\allowbreak{{}}"
