"""Markdown as HTML that is safe to put into a page: no raw HTML, no script, and nothing that a browser fetches.

A text is rendered only if it clearly is Markdown, and then leniently, since what people type often only looks like it.
"""

import html
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote, heading
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

LONGEST = 50_000  # characters; a longer text is shown as it is, since parsing can take more than linear time
_LONGEST_COLOURED = 5000  # characters of code
_SCHEMES = ("http://", "https://", "mailto:")  # anything else, such as rows[i](x), stays as it was written
_LANGUAGES = {  # that are coloured; some of Pygments' other lexers take exponential time on some input
    *("bash", "c", "c++", "cpp", "csharp", "css", "diff", "go", "html", "java", "javascript", "js", "json", "kotlin"),
    *("php", "py", "python", "r", "ruby", "rust", "sh", "shell", "sql", "swift", "ts", "typescript", "xml", "yaml"),
}
_SIGNS = re.compile(
    r"""^[ ]{0,8}(```|~~~)                                  # a fence
    | ^[ |:]*-{3,}[ :]*\|[ |:-]*$                           # the rule below a table's head
    | \A\#[ ].*\n\n | ^\#{2,6}[ ]\S                         # a heading; one mark alone is often a comment in code
    | (?<![^\s(\["'])\*\*[^\s*][^*\n]{0,200}(?<!\s)\*\*(?![A-Za-z0-9*])  | [^\x00-\x7f]\*\*[^\s*][^*\n]{0,200}\*\*
    | (?<![\w`])`[^\s`][^`\n]{0,200}`(?![\w`])              # code; accents that stand for apostrophes touch letters
    | \[[^][\n]{1,200}\]\(https?://
    | ^[ ]*([-*]|\d+\.)[ ]\S.*\n+[ ]*([-*]|\d+\.)[ ]\S       # two entries of a list
    """,
    re.MULTILINE | re.VERBOSE,
)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_TAG = re.compile(r'<[^<>]*?(?:value="(\d+)")?>')
# Emphasis starts and ends with a word. Elsewhere its marks are operators, as in (a+b)*(c+d), x^* and \hat{x}_i.
_STARTS_EMPHASIS = re.compile(r"""(?<![^\s(\["'*_~\x80-\U0010ffff])(\*+|_)(?![\s_])""")
_ENDS_EMPHASIS = re.compile(r"""(?<![\s\\^{_])(\*+|_)(?![^\s)\]"'.,:;!?*_~\x80-\U0010ffff-])""")


def as_html(text: str, *, with_links: bool = False) -> str | None:
    """Return a text as HTML, or None if it is best shown as it is. Links are shown as text, unless `with_links`."""
    if len(text) > LONGEST or not _SIGNS.search(text):
        return None
    env = {"with_links": with_links}
    tokens = _parser().parse(text, env)
    if any(own.type == "bullet_list_open" and own.markup == "+" and not own.level for own in tokens):
        return None  # a diff, whose signs bullets would hide
    rendered: str = _parser().renderer.render(tokens, _parser().options, env)
    # Markdown drops some things in silence, such as a row's surplus cells. A labeler must miss no word or number.
    shown = html.unescape(_TAG.sub(r"\1", rendered))
    is_whole = len(_LETTER_OR_DIGIT.findall(shown)) >= len(_LETTER_OR_DIGIT.findall(text))
    return rendered if with_links or is_whole else None


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # These would swallow backslashes, entities, indentation, footnotes, and a line above a row of hyphens.
    parser.disable(["escape", "entity", "newline", "reference", "lheading", "autolink", "html_inline", "html_block"])
    parser.inline.ruler.at("emphasis", _emphasis)
    ends = ["paragraph", "blockquote"]
    parser.block.ruler.at("heading", _heading_line, {"alt": ends})
    parser.block.ruler.at("blockquote", _quotation, {"alt": [*ends, "list"]})
    parser.block.ruler.before("paragraph", "dedent", _dedent, {"alt": ["paragraph"]})
    parser.normalizeLink = str  # type: ignore[method-assign,assignment]
    parser.validateLink = lambda url: url.lower().startswith(_SCHEMES)  # type: ignore[method-assign]
    for name, rule in _RULES.items():
        parser.add_render_rule(name, rule)
    return parser


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Read the marks of emphasis, but not those in 2*3, __init__ or after a backslash."""
    if (run := re.compile(r"\*+|_+").match(state.src, state.pos, state.posMax)) is None:
        return False
    if any(
        (found := own.match(state.src, state.pos)) and found[0] == run[0] for own in (_STARTS_EMPHASIS, _ENDS_EMPHASIS)
    ):
        return emphasis.tokenize(state, silent)
    state.pending += "" if silent else run[0]
    state.pos = run.end()
    return True


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _heading_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read a heading. One mark alone starts a comment in code, unless the line stands by itself."""
    stands_alone = all(state.isEmpty(own) for own in (line - 1, line + 1) if 0 <= own < end)
    return (stands_alone or _line(state, line).startswith("##")) and heading(state, line, end, silent)


def _quotation(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read a quotation, but not a comparison such as >= 3 or > 5."""
    return not re.match(r">(=|\s*[-$.]?\d+(?!\. ))", _line(state, line)) and blockquote(state, line, end, silent)


def _dedent(state: StateBlock, line: int, _: int, silent: bool) -> bool:
    """End a list at a line that is not indented. Markdown would make that part of the last entry."""
    return silent and state.sCount[line] < state.blkIndent and not state.sCount[line]


def _code(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    code, language = tokens[at].content, tokens[at].info.strip()
    shown = html.escape(code)
    if language.lower() in _LANGUAGES and len(code) <= _LONGEST_COLOURED:
        shown = highlight(code, get_lexer_by_name(language.lower(), stripnl=False), HtmlFormatter(nowrap=True))
    name = f"<small>{html.escape(language)}</small>" if language else ""
    return f'<pre dir="ltr">{name}<code>{shown}</code></pre>'


def _address(token: Token, name: str) -> str:
    return html.escape(" ".join(str(token.attrs[each]) for each in (name, "title") if each in token.attrs))


def _link_open(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, bool]) -> str:
    if not env["with_links"]:
        return "<u>"
    return f'<a href="{html.escape(str(tokens[at].attrs["href"]))}" target="_blank" rel="noopener noreferrer">'


def _link_close(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, bool]) -> str:
    opening = next(tokens[before] for before in range(at, -1, -1) if tokens[before].type == "link_open")
    return "</a>" if env["with_links"] else f"</u> <small>({_address(opening, 'href')})</small>"


def _image(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return f"[image: {html.escape(tokens[at].content)}] <small>({_address(tokens[at], 'src')})</small>"


def _heading(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """A text's headings stay out of the page's outline, where they could pass for those of the item's parts."""
    return f'<p class="title {tokens[at].tag}" dir="auto">' if tokens[at].nesting > 0 else "</p>"


def _cell(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """The pages allow no style attributes."""
    return f'<{tokens[at].tag} class="{str(tokens[at].attrs.get("style", "")).removeprefix("text-align:")}">'


def _entry(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """An entry keeps the number that it was written with."""
    return f'<li dir="auto" value="{int(number)}">' if (number := tokens[at].info) else '<li dir="auto">'


def _paragraph(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return '<p dir="auto">' if tokens[at].nesting > 0 else "</p>"


_RULES = {
    **dict.fromkeys(("fence", "code_block"), _code),
    **dict.fromkeys(("heading_open", "heading_close"), _heading),
    **dict.fromkeys(("paragraph_open", "paragraph_close"), _paragraph),
    **dict.fromkeys(("th_open", "td_open"), _cell),
    "link_open": _link_open,
    "link_close": _link_close,
    "image": _image,
    "list_item_open": _entry,
}
