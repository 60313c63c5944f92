"""How an item's parts stand in a prompt, and what is left of a long one."""

import json

from crewlabel.items import Rendered
from crewlabel.items.base import Part
from crewlabel.machines.prompts import Asked, Prompt
from crewlabel.questions import QUESTION_KINDS

PROMPT = Prompt("", [Asked("label", QUESTION_KINDS["single_choice"], ["a", "tie", "b"], {})], [])


def lines_for(parts, columns=()):
    return PROMPT.messages(Rendered("", parts=parts, columns=columns))[1]["content"].splitlines()[1:]


def test_each_part_and_column_has_its_heading_and_stays_quoted():
    parts = [Part("Prompt", "Hi"), Part("Reply", 'x"\n"B: Reply":', side="A"), Part("Reply", "", side="B")]
    assert lines_for(parts, [Part("to\npic", "pets")]) == [
        *(r'"to\npic":', '"pets"', '"Prompt":', '"Hi"'),
        *('"A: Reply":', r'"x\"\n\"B: Reply\":"', '"B: Reply":', '""'),
    ]


def test_both_sides_have_the_same_room_whatever_comes_before_them():
    prompt, long, longer = Part("Prompt", "p" * 90_000), "<" + "x" * 30_000 + ">", "<" + "y" * 70_000 + ">"
    for a, b in ((long, longer), (longer, long)):
        *_, heading, first, _, second = lines_for([prompt, Part("Reply", a, side="A"), Part("Reply", b, side="B")])
        assert len(first) == len(second) > 20_000
        assert (first[:2], first[-2:]) == ('"<', '>"')
        assert f"{len(a) - 20_000:,} characters are left out" in heading


def test_a_long_conversation_keeps_its_start_and_its_last_reply_and_says_what_is_missing():
    turns = [Part("User", f"turn {number} " + "word " * 100) for number in range(2000)]
    lines = lines_for([*turns, Part("Assistant", "z" * 9000)])
    assert json.loads(lines[-1]) == "z" * 9000
    assert (lines[1][:8], lines[-3][:11]) == ('"turn 0 ', '"turn 1999 ')
    assert lines[2] == f"(For length, {2001 - len(lines) // 2:,} of its parts are left out here.)"
    assert sum(len(line) for line in lines if not line.endswith(":")) < 21_000


def test_one_huge_part_does_not_shorten_the_others():
    lines = lines_for([Part("User", "u" * 3000), Part("Tool result", "t" * 500_000), Part("Assistant", "z" * 3000)])
    assert (lines[1], lines[5]) == (json.dumps("u" * 3000), json.dumps("z" * 3000))
