import pytest

from crewlabel import InputError
from crewlabel.formats.items.item_tables import read_items

CLEAN = 'item,text\n007,café\nNA,"a, ""b""\nc"\n1e3,\n'
EXPECTED = {"007": "café", "NA": 'a, "b"\nc', "1e3": ""}


def read(tmp_path, data):
    (tmp_path / "items.csv").write_bytes(data)
    return {name: row.text for name, row in read_items(tmp_path / "items.csv").items()}


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(f'Item ID{s}TEXT\r\n007{s}café\r\nNA{s}"a, ""b""\nc"\r\n1e3'.encode() for s in ";\t|"),
        f"Task,Spring batch\n{CLEAN}".encode(),
        'item, text\n007, café\nNA, "a, ""b""\nc"\n1e3, \n'.encode(),
        f"Our items, March\n\n{CLEAN},\n\n".encode(),
    ],
)
def test_ways_of_saving_give_the_same_items(tmp_path, data):
    assert read(tmp_path, data) == EXPECTED


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "it is empty"),
        (b"a.jpg\nb.jpg\n", "no column 'item'; its header is 'a.jpg'"),
        (b"name,kind\nx,photo\ny,image\nz,video\n", "--column item=NAME"),
        (b"item\n", "no items"),
        (b"item\na\nb\na\n", "'a' more than once"),
        (b"item,text\na,x\n,y\n", "lines 3 have no id"),
        (b"item,text\na,x,y\n", "lines 2 have more cells"),
        (b'item,text\na,"x\nb,y\n', "quote that is never closed"),
        (b"item,Item\na,b\n", "two columns"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data)


def test_familiar_words_in_the_data_are_no_header(tmp_path):
    assert list(read(tmp_path, b"id,kind,source\n1,video,web\n2,image,file\n3,video,tv\n")) == ["1", "2", "3"]


@pytest.mark.parametrize("texts", [['"Great film', "ok", 'the end"'], ['"Great" film']])
def test_quotes_in_a_plain_tsv_are_text(tmp_path, texts):
    lines = "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    assert list(read(tmp_path, f"item\ttext\n{lines}".encode()).values()) == texts
