"""Markdown is rendered, plain texts are left alone, and everything stays text."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from support.hostile import HOSTILE_MARKDOWN

from crewlabel.web.markdown import LONGEST, as_html

ALLOWED = {
    *("p", "strong", "em", "s", "u", "small", "code", "pre", "span", "hr", "br", "blockquote"),
    *("ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 = 24, and 2**3 + 4**2 = 24",
        "see __init__.py and snake_case_name",
        "#1 fan\n# a comment\nx = 1",
        "1984. That was the year.",
        "- a single dash",
        "    indented\n        further",
        "Dear all\n---\nthanks",
        "it`s fine, isn`t it",
        "*sighs* f*** this ***",
        "<b>bold</b> &amp; C:\\Users\\_me",
        "> quoted mail\n> more",
        "[1]: a footnote",
        "x = (a)**2 + (b)**(3)",
        "--- a/x\n+++ b/x\n- old\n- older\n+ new",
    ],
)
def test_a_plain_text_is_not_rendered(text):
    assert as_html(text) is None


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("That is **so**.", {"strong"}),
        ("这是**重点**内容", {"strong"}),
        ("**Step 1:** _mix_ (*gently*), ***then*** bake", {"strong", "em"}),
        ("# Title\n\n> **$5**, he said", {"blockquote", "strong"}),
        ("Call `f(x)`", {"code"}),
        ("```python\nimport os\n```", {"pre", "span"}),
        ("| a | b |\n|---|--:|\n| 1 | 2 |", {"table", "th", "td"}),
        ("- one\n- two", {"ul", "li"}),
        ("## Steps\n1. one\n2. two", {"ol", "li"}),
    ],
)
def test_markdown_is_rendered(text, tags):
    assert tags <= set(Page(as_html(text)).tags)


@pytest.mark.parametrize(
    "plain",
    [
        *("2*3*4", "(2+3)*(4+5)*(6+7)", "$x^*$ and $y^*$", "\\hat{x}_i + \\hat{y}_{j}", "\\(x_1 \\cdot y_2\\)", ">= 3"),
        *("__init__", "return (*a)*(*b);", "rows[i](x)", "def f():\n  return 1", "x = 1\n# comment"),
        *("&lt; &copy;", "<div>", "[1]: http://a.test"),
    ],
)
def test_what_only_looks_like_markdown_survives_within_markdown(plain):
    assert plain in Page(as_html(f"**Note**\n\n{plain}")).text


def test_a_line_after_a_list_is_no_part_of_it():
    assert as_html("- one\n- two\n  and more\nWhich?").endswith('and more</p></li>\n</ul>\n<p dir="auto">Which?</p>')


def test_a_list_keeps_its_numbers():
    assert re.findall(r'value="(\d+)"', as_html("1. one\n2. two\n2. two again\n7. seven")) == ["1", "2", "2", "7"]


@pytest.mark.parametrize(
    "text",
    [
        "|a|b|\n|---|---|\n|1|2|surplus|",
        "|a|b|\n|---|---|\n|1|2|300|",
        "**a**\n" + "> " * 40 + "deep",
        "**a** " * LONGEST,
    ],
)
def test_a_text_that_would_lose_words_or_take_long_is_shown_as_it_is(text):
    assert as_html(text) is None


def test_a_link_shows_where_it_goes_and_is_followed_only_in_instructions():
    text = "[guide](https://a.test/ü) ![cat](https://a.test/c.png) [run](vbscript:x) [here](/owner)"
    assert "guide (https://a.test/ü) [image: cat] (https://a.test/c.png)" in Page(as_html(text)).text
    assert re.findall('href="(.*?)"', as_html(text, with_links=True)) == ["https://a.test/ü"]


def check_harmless(text):
    page = Page(as_html(f"**a**\n\n{text}") or "")
    assert set(page.tags) <= ALLOWED
    assert page.attributes <= {"class", "dir", "value", "start"}
    return page


def test_hostile_markdown_is_rendered_as_text():
    assert "<script>" in check_harmless(HOSTILE_MARKDOWN).text


@seed(0)
@settings(max_examples=300, database=None, deadline=None)
@given(st.lists(st.sampled_from([*re.split(r"(?<=[\n\[\]()<>`\"])", HOSTILE_MARKDOWN), *"*_|\\\n -#"]), max_size=25))
def test_no_mixture_of_its_pieces_does_harm(pieces):
    check_harmless("".join(pieces))
