"""A file is read in the encoding that the user names, and in no other. Without a name, the usual ones are tried."""

import pytest

from crewlabel import InputError
from crewlabel.formats.tables.class_lists import read_class_list
from crewlabel.formats.tables.reading import read_table
from crewlabel.formats.tables.table import ReadOptions


def rows_in(path, data, encoding):
    path.write_bytes(data)
    table = read_table(path, ["item", "text"], ReadOptions(encoding=encoding))
    return [table.header, *table.rows], table.warnings


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        # The bytes of the first five are valid UTF-8 too.
        ("iso2022_jp", "猫です"),
        ("hz", "小猫"),
        ("utf-7", "café"),
        ("utf-16-le", "cat"),
        ("gbk", "猫"),
        ("shift_jis", "猫です"),
        ("utf-16", "猫です"),
        ("utf-32-be", "猫です"),
    ],
)
def test_the_named_encoding_gives_the_text(tmp_path, encoding, text):
    data = f"item,text\r\na,{text}\r\n".encode(encoding)
    assert rows_in(tmp_path / "items.csv", data, encoding) == ([["item", "text"], ["a", text]], [])
    (tmp_path / "classes.txt").write_bytes(f"{text}\ndog\n".encode(encoding))
    assert [each.name for each in read_class_list(tmp_path / "classes.txt", encoding)] == [text, "dog"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_byte_order_mark_is_no_part_of_the_text(tmp_path, encoding):
    data = '\ufeff[{"item": "a", "text": "é"}]'.encode(encoding)
    assert rows_in(tmp_path / "items.json", data, encoding)[0] == [["item", "text"], ["a", "é"]]


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        ("item,text\na,猫\n".encode(), "iso2022_jp", "it is not in iso2022_jp"),
        ("item,text\na,é\n".encode("cp1252"), "utf-8", "it is not in utf-8"),
        ("item,text\na,b\n".encode("utf-16-le"), "cp1251", "NUL bytes"),
        (b"item,text\na,+2AA-\n", "utf-7", "half characters"),
    ],
)
def test_a_file_in_another_encoding_is_refused(tmp_path, data, encoding, cause):
    with pytest.raises(InputError, match=cause):
        rows_in(tmp_path / "items.csv", data, encoding)


@pytest.mark.parametrize("text", ["Ã© §¤¶ \x01\x02", "é", "😀\u200b\u0301" * 400])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_without_a_name_unicode_is_read_as_such_however_odd_it_looks(tmp_path, encoding, text):
    data = f"item,text\na,{text}\n".encode(encoding)
    assert rows_in(tmp_path / "items.csv", data, None) == ([["item", "text"], ["a", text]], [])


def test_without_a_name_other_bytes_are_read_as_windows_1252_or_refused(tmp_path):
    rows, (warning,) = rows_in(tmp_path / "items.csv", "item,text\na,§ €5 é\n".encode("cp1252"), None)
    assert (rows[1], "read as Windows-1252" in warning) == (["a", "§ €5 é"], True)
    with pytest.raises(InputError, match=r"not in UTF-8 or Windows-1252.*encoding"):
        rows_in(tmp_path / "items.csv", b"item,text\na,\x81\x8d\n", None)
