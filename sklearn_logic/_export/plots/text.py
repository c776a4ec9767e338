"""Measure, wrap and draw text, in units of the font size (em)."""

import re
from typing import Any

from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from sklearn_logic._export.plots.utils import LITERAL_TEXT

LINE_HEIGHT = 1.2
_BASELINE = 0.9  # From the top of a line.
_WIDTH_MARGIN = 1.02  # Kerning can widen a line.
# Line break positions, from the best to the worst. None is inside a number.
_BREAK_PATTERNS = (
    re.compile(r"(?<=[;:] )"),
    re.compile(r"(?<=, )|(?<= )(?=and |or |[+-] |\(or )"),
    re.compile(r"(?<= )(?=[<>=!]=? |is |not in )|(?<= )(?<!not )(?=in )"),
    re.compile(r"(?<= )(?<![<>=] )"),
    re.compile(r'(?<=[ _/])|(?<=[\w"]=)|(?<=[^\W\d]{2}[.-])|(?<=[a-z]{2})(?=[A-Z])'),
    re.compile(r"(?<=[^\W\d]{5})(?=[^\W\d]{5})"),
)
_WORD_LEVEL = 3  # The index of the pattern that breaks between words.


class TextMetrics:
    """Text in matplotlib's current default font."""

    def __init__(self, weight: str = "normal") -> None:
        self.font = FontProperties(size=10, weight=weight)
        self._advances: dict[str, float] = {}

    def _measure_advance(self, character: str) -> float:
        # The bars give a width to the spacing on both sides of the glyph.
        with_character, without_character = (
            text_to_path.get_text_width_height_descent(text, self.font, False)[0]
            for text in (f"|{character}|", "||")
        )
        return (with_character - without_character) / self.font.get_size()

    def measure_width(self, line: str) -> float:
        """Return the width of one line, ignoring kerning and trailing spaces."""
        for character in set(line).difference(self._advances):
            self._advances[character] = self._measure_advance(character)
        return sum(map(self._advances.__getitem__, line.rstrip())) * _WIDTH_MARGIN

    def wrap_text(self, text: str, width: float) -> list[str]:
        """Break ``text`` into lines of at most ``width``, where it has break points."""
        return [line.rstrip() for line in self._break_lines(text, width, 0)]

    def _break_lines(self, text: str, width: float, level: int) -> list[str]:
        if level == len(_BREAK_PATTERNS) or self.measure_width(text) <= width:
            return [text] if text else []
        lines: list[str] = []
        for segment in filter(None, _BREAK_PATTERNS[level].split(text)):
            if lines and self.measure_width(lines[-1] + segment) <= width:
                lines[-1] += segment
            else:
                lines += self._break_lines(segment, width, level + 1)
        return lines

    def wrap_prose(self, text: str, width: float) -> list[str]:
        """Like `wrap_text`, but fill each line regardless of punctuation."""
        return [line.rstrip() for line in self._break_lines(text, width, _WORD_LEVEL)]

    def make_texts(
        self, lines: list[str], x: float, top: float, font_size: float, **style: Any
    ) -> list[Artist]:
        """Make an artist for each line, with y pointing down from ``top``."""
        font = self.font.copy()
        font.set_size(font_size)
        style = LITERAL_TEXT | style
        return [
            Text(
                x,
                top + _BASELINE + idx * LINE_HEIGHT,
                line,
                fontproperties=font,
                **style,
            )
            for idx, line in enumerate(lines)
        ]
