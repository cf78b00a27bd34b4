import csv

import pytest

from facegraph.base.tables import read_pairs, write_table
from facegraph.errors import FacegraphError

SAVED_AS = {
    "plain": 'a,b\nZoë.jpg,"x, y.jpg"\n',
    "byte-order mark and CRLF": '\ufeffa,b\r\nZoë.jpg,"x, y.jpg"\r\n',
    "semicolons": "a;b\nZoë.jpg;x, y.jpg",
    "tabs": "a\tb\nZoë.jpg\tx, y.jpg\n",
    "header case and spaces": ' A , B \nZoë.jpg , "x, y.jpg"\n',
    "empty rows": '\n,\na,b\n\n,\nZoë.jpg,"x, y.jpg"\n,\n',
    "title rows": "sep=;\nPairs, second try;\nA;B\nZoë.jpg;x, y.jpg\n",
    "more columns in another order": 'b,same,a,\n"x, y.jpg",1,Zoë.jpg,\n',
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_pairs_read_the_same_however_saved(form, tmp_path):
    (tmp_path / "pairs.csv").write_bytes(SAVED_AS[form].encode())
    (row,) = read_pairs(tmp_path / "pairs.csv", extra=["same"])
    assert row[:3] == ("Zoë.jpg", "x, y.jpg", None)
    assert row.extra == {"same": "1" if "same" in SAVED_AS[form] else ""}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "header"),
        (b"1.jpg,2.jpg\n", "header"),
        ("a,b\n".encode("utf-16"), "CSV UTF-8"),
        (b"a,b\nZo\xeb,x\n", "CSV UTF-8"),
    ],
)
def test_unreadable_pairs_name_the_cause(content, cause, tmp_path):
    (tmp_path / "pairs.csv").write_bytes(content)
    with pytest.raises(FacegraphError, match=cause):
        read_pairs(tmp_path / "pairs.csv")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1.jpg", "column b is empty"),
        ("x, y.jpg,2.jpg", "more cells"),
        ('1.jpg,"2.jpg\n3.jpg,4.jpg', "quote left open"),
    ],
)
def test_a_bad_row_is_one_error(row, cause, tmp_path):
    (tmp_path / "pairs.csv").write_text(f"a,b\nfine.jpg,too.jpg\n{row}\n")
    good, bad = read_pairs(tmp_path / "pairs.csv")
    assert good[:3] == ("fine.jpg", "too.jpg", None)
    assert cause in str(bad[2])


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "out.csv", list("abcde"), [["=1+1", "@Ada", "-x.jpg", -1.5, "李"]])
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1] == ["'=1+1", "'@Ada", "'-x.jpg", "-1.5", "李"]
