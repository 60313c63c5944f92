"""Code outside `questions/` and `items/` never asks which kind it has. It asks the kind what to do."""

import ast
import re
from pathlib import Path

import pytest

import crewlabel
from crewlabel.items import ITEM_KINDS
from crewlabel.questions import QUESTION_KINDS

PACKAGE = Path(crewlabel.__file__).parent
MAY_NAME_KINDS = (
    *("questions/", "items/", "web/static/questions/", "web/static/items/"),
    "store/migrations/",  # they keep the names of their time
    "encoders/",  # each declares what it takes
    "formats/tools/",  # other tools have words of their own, such as Label Studio's "rating"
)
KIND_MODULES = {type(kind).__module__ for kind in (*QUESTION_KINDS.values(), *ITEM_KINDS.values())}
FLAG = re.compile(r"(?<!option)\.(multiple|answer_type)\b|\bDEFAULT_KIND\b")
QUESTION, ITEM = (rf"""["']({"|".join(kinds)})["']""" for kinds in (QUESTION_KINDS, ITEM_KINDS))
# The kinds of item have common words as names, so only a comparison or a list gives one away.
NAMED = re.compile(rf"{QUESTION}|(kind|encoded_as)[\w.]* (===?|!==?|in|not in) [(\[{{]?{ITEM}")
LISTED = re.compile(rf"[\[({{]{ITEM}(: [^,]+)?(, {ITEM}(: [^,]+)?)+[\])}}]")


def branches_in_module(source):
    return [ast.unparse(node) for node in ast.walk(ast.parse(source)) if is_branch(node)]


def is_branch(node):
    match node:
        case ast.Constant():
            return node.value in QUESTION_KINDS
        case ast.ImportFrom():
            return node.module in KIND_MODULES
        case ast.Dict() | ast.List() | ast.Set() | ast.Tuple():
            return LISTED.fullmatch(ast.unparse(node))
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp():
            conditions = [node]
        case ast.If() | ast.IfExp() | ast.While():
            conditions = [node.test]
        case _:
            conditions = getattr(node, "ifs", [])
    return any(FLAG.search(text) or NAMED.search(text) for text in map(ast.unparse, conditions))


def branches_in_page(source):
    return [match[0] for pattern in (FLAG, NAMED, LISTED) for match in pattern.finditer(source)]


def test_no_other_code_branches_on_a_kind():
    found = {}
    for pattern, branches_in in (
        ("*.py", branches_in_module),
        ("*.html", branches_in_page),
        ("*.js", branches_in_page),
    ):
        for path in PACKAGE.rglob(pattern):
            name = path.relative_to(PACKAGE).as_posix()
            if not name.startswith(MAY_NAME_KINDS) and (own := branches_in(path.read_text(encoding="utf-8"))):
                found[name] = own
    assert found == {}


@pytest.mark.parametrize(
    ("branches_in", "source"),
    [
        (branches_in_module, "a if question.kind.multiple else b"),
        (branches_in_module, "[own for own in asked if own.kind.answer_type is list]"),
        (branches_in_module, "any(not own.kind.multiple for own in asked)"),
        (branches_in_module, "plan.kind == DEFAULT_KIND.name"),
        (branches_in_module, "plan_of(name, classes, 'rating')"),
        (branches_in_module, "item.kind != 'text'"),
        (branches_in_module, "{'row': 'a row', 'id': 'an id'}[kind]"),
        (branches_in_module, "from crewlabel.items.video import Video"),
        (branches_in_page, "{% if asked.multiple %}"),
        (branches_in_page, '<option value="multi_label">'),
        (branches_in_page, 'lease.kind === "video"'),
        (branches_in_page, 'const PICTURED = ["photo", "sound", "video"];'),
    ],
)
def test_each_way_to_branch_is_found(branches_in, source):
    assert branches_in(source)
