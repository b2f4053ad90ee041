"""Escape untrusted text for terminals, spreadsheets and Markdown."""

import re
lazy import html

SIGNED_NUMBER_PATTERN = re.compile(
    r"[+-][$€£]?([0-9]+([.,][0-9]*)*|[.,][0-9]+)([eE][+-]?[0-9]+)?%?"
)
# Controls, line separators, bidirectional overrides, surrogates and the byte order mark. Other
# characters that `str.isprintable` rejects, such as U+00A0, U+200C and U+3000, occur in names.
CONTROL_CHARACTER_PATTERN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)


def escape_control_characters(text: str) -> str:
    r"""Return `text` with its control characters and line breaks as backslash escapes.

    >>> print(escape_control_characters("red\x1b[31m\n"))
    red\x1b[31m\n
    """
    return CONTROL_CHARACTER_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_formula(text: str) -> str:
    """Return `text`, prefixed with an apostrophe if a spreadsheet would evaluate it.

    >>> escape_formula("=1+1"), escape_formula("-1.5")
    ("'=1+1", '-1.5')
    """
    stripped = text.strip()
    is_formula = stripped.startswith(("=", "+", "-", "@")) and not SIGNED_NUMBER_PATTERN.fullmatch(
        stripped
    )
    return "'" + text if is_formula else text


def escape_markdown(text: str) -> str:
    r"""Escape control characters, HTML and inline Markdown syntax in `text`.

    >>> print(escape_markdown("<b>*ada*"))
    &lt;b&gt;\*ada\*
    """
    syntax_pattern = r"[\\`*\[\]#|~$]|(?<![^\W_])_|_(?![^\W_])"  # _ is literal inside a word
    html_escaped = html.escape(escape_control_characters(text), quote=False)
    return re.sub(syntax_pattern, r"\\\g<0>", html_escaped)
