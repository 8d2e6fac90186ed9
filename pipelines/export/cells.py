"""Quotes text as a CSV cell of which no part runs as a formula. The mark that prevents it is an apostrophe.

Excel holds 32,767 characters in a cell. It cuts a longer one about there, and reads the rest as if it had no quotes
around it, so that each delimiter and line end starts another cell. One of those that is too long is cut in turn.
"""

import re

_EARLIEST_CUT, _LATEST_CUT = 32_750, 32_790  # wide enough for the quotes that are doubled in between
_SIGN = "[-=+@－＝＋＠]"
# A cell that already looks marked gets one more mark, so that taking one off always gives the original back.
_FORMULA = re.compile(rf"'*(?:[\t\r\n]|[\s\ufeff]*{_SIGN})")
_BLANK = r"""[\s\ufeff"']"""
_BLANKS_BEFORE_SIGN = re.compile(rf"(?<!{_BLANK}){_BLANK}*+(?={_SIGN})")


def quote_cell(text: str, delimiter: str) -> str:
    text = f"'{text}" if _FORMULA.match(text) else text
    if len(text) <= _EARLIEST_CUT // 2 or _width(text) <= _EARLIEST_CUT:
        return f'"{_doubled(text)}"'
    safe = text.encode("utf-16-le", "replace")[: 2 * (_EARLIEST_CUT - 1)].decode("utf-16-le", "ignore")
    rest = _mark_overflow(_doubled(text[len(safe) :]), _width(safe), (delimiter, "\r", "\n"))
    return f'"{_doubled(safe)}{rest}"'


def _mark_overflow(rest: str, column: int, separators: tuple[str, ...]) -> str:
    """Mark each sign that could begin a cell. `column` counts from the start of the cell that is being filled."""
    pieces, done, is_past_first_cut = [], 0, False
    for blanks in _BLANKS_BEFORE_SIGN.finditer(rest):
        piece, done = rest[done : blanks.end()], blanks.end()
        start = max(map(piece.rfind, separators)) + 1
        if start and (is_past_first_cut or column + _width(piece[:start]) > _LATEST_CUT):
            column, is_past_first_cut = _width(piece[start:]), True
        else:
            column += _width(piece)
        cuts = column // _EARLIEST_CUT
        # A cut could fall between a mark and its sign, so marks push the sign past the place where one may come.
        marks = max(0, cuts * _LATEST_CUT + 1 - column) if cuts else 0
        follows_cut = cuts and column - len(blanks[0]) <= cuts * _LATEST_CUT
        if follows_cut or (start and len(piece) - start <= len(blanks[0])):
            marks = max(marks, 1)
        pieces += [piece, "'" * marks]
        column += marks
    # At the start of a cell, our closing quote would open one, and leave the next cell's text outside quotes.
    return "".join([*pieces, rest[done:], "'" * rest.rstrip('"').endswith(separators)])


def _doubled(text: str) -> str:
    return text.replace('"', '""')


def _width(text: str) -> int:
    """Excel counts in UTF-16, where an emoji is two characters."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2
