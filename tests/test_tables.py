import io
import pickle
import sys
import tracemalloc
import zipfile
from fractions import Fraction

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.errors import InputError
from symbayes.read import tables
from symbayes.read.cells import Convention
from symbayes.read.tables import open_sheet, read_columns

T = (fmpq(3, 2), fmpq(-2), fmpq(2469, 2))


@pytest.fixture
def save(tmp_path):
    def write(content, encoding="utf-8"):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def xlsx(**sheets):
    def cell(place, value):
        if not isinstance(value, str):
            return f'<c r="{place}"><v>{value}</v></c>'
        if value.startswith("#"):
            return f'<c r="{place}" t="e"><v>{value}</v></c>'
        return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'

    def row(r, values):
        cells = "".join(cell(f"{c}{r}", v) for c, v in zip("ABCD", values, strict=False) if v is not None)
        return f'<row r="{r}">{cells}</row>'

    schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<sheet name="{s}" sheetId="{i}" r:id="{s}"/>' for i, s in enumerate(sheets, 1))
    links = "".join(
        f'<Relationship Id="{s}" Type="{schema}/worksheet" Target="worksheets/{s}.xml"/>' for s in sheets
    )
    root = f'<Relationship Id="r" Type="{schema}/officeDocument" Target="xl/workbook.xml"/>'
    files = {
        "_rels/.rels": f"<Relationships>{root}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{schema}"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
    }
    for name, rows in sheets.items():
        data = "".join(row(r, values) for r, values in enumerate(rows, 1))
        files[f"xl/worksheets/{name}.xml"] = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
    return zipped(files)


def ods(name, values):
    cells = [f'office:value-type="string" office:string-value="{name}"']
    cells += [f'office:value-type="float" office:value="{value}"' for value in values]
    rows = "".join(f"<table:table-row><table:table-cell {cell}/></table:table-row>" for cell in cells)
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<office:body><table:table table:name="S">{rows}</table:table></office:body>',
        }
    )


SAVED = {
    "lone column": "t\n1.5\n-2\n1234.5",
    "lone column of decimal commas": "t\r\n1,5\r\n-2\r\n1234,5\r\n",
    "lone column under a title": "Decay; lengths, in cm\n\nt\n1,5\n-2,0\n1234,5\n",
    "a quoted gap under the title": 'Decay\n""\nt\n1.5\n-2\n1234.5\n',
    "comments": "# run 4\n# by Bo\nt\n1.5\n-2\n1234.5\n",
    "semicolons": "id;t\na;1,5\nb;-2\nc;1.234,5\n",
    "commas in every cell": "mass, g;t\n1,5;1,5\n2,5;-2,0\n3,5;1234,5\n",
    "tabs and old line ends": "id\tt\ra\t1,5\rb\t−2\rc\t1\u00a0234,5\r",
    "declared separator": "sep=;\nid;t\na;1.5\nb;-2\nc;1'234.5\n",
    "quotes": '"id", "t"\n"a, ""b""", "1.5"\n"two\nlines", "-2"\n5" disk,"1,234.5"\n',
    "title and empty rows": "\ufeffDecay,\n,\nevent, T \n1,1.5\n\n2,-2\n,\n3,1234.5\n \n",
    "group names": "who,what,\nid,t,n\na,1.5,1\nb,-2,1\nc,1234.5,1\n",
    "other spellings": "t,\n3/2,\n-200%,\n1.2345E+03,\n",
    "anything in other columns": 't,note\n1.5,"1,2"\n-2\n1234.5,n/a\0\n',
    "code fence": "```csv\nt\n1.5\n-2\n1234.5\n```\n",
    "UTF-16": "id\tt\r\né\t1.5\r\nb\t−2\r\nc\t1234.5\r\n".encode("utf-16"),
    "Windows": "Prüfling;t\r\nJürgen;1,5\r\nb;-2\r\nc;1234,5\r\n".encode("cp1252"),
    "xlsx": xlsx(
        Notes=[["Read me"]], Data=[["Decay"], [], [None, "T"], *([None, v] for v in (1.5, -2, 1234.5))]
    ),
    "xlsx with text": xlsx(Data=[["t"], ["1,5"], [-2.0], [1234.5]]),
    "ods": ods("t", [1.5, -2, 1234.5]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_saved_gives_the_clean_values(save, form):
    path = save(SAVED[form])
    assert read_columns(path, ["t", "rate"]) == {"t": T}
    with open_sheet(path) as sheet:
        t = sheet.find("t")
        assert tuple(sheet.number(cells[t], row, t) for row, cells in sheet.rows) == T


@pytest.mark.parametrize("form", ["semicolons", "UTF-16", "xlsx"])
def test_standard_input(save, monkeypatch, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(save(SAVED[form]).read_bytes())))
    assert read_columns("-", ["t"]) == {"t": T}


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("t\n1.234\n", "1.234"),
        ("t\n1,234\n2,5\n", "1.234"),
        ("t\n1,234\n2.5\n", "1234"),
        ("t\n1,234\n1,234,567\n", "1234"),
        ("t\n1.234\n2,5\n", "1234"),
        ("t;id\n1,234;a\n", "1.234"),
        ("t;n\n1.234;0,5\n", "1234"),
        ("t;other\n1.234;0.5\n", "1.234"),
        ('t,other\n1.234,"1,2"\n', "1.234"),
        ("t\n0.1000000000000000000000000000000000000000000000001\n", "0.1" + "0" * 47 + "1"),
        (xlsx(S=[["t"], [1.234], ["2,5"]]), "1.234"),
        (xlsx(S=[["t"], [0.1]]), "0.1"),
        ("n,4\n\nid,t,n\na,7,1\n", "7"),
        ("T\n\nid,t\na,7\n", "7"),
        ("t,2019\n7,1\n", "7"),
    ],
)
def test_what_the_file_settles(save, content, first):
    assert read_columns(save(content), ["t", "n"])["t"][0] == fmpq(*Fraction(first).as_integer_ratio())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("event,t\n1,1.5\n\n3,n/a\n", "row 4, column t: 'n/a' is not a number"),
        ('id,t\n"a\nb",1\nc,\n', "row 4, column t: the value is missing"),
        ('t\n1\n""\n2\n', "row 3, column t: the value is missing"),
        ("t\n7\n1,234\n", "row 3, column t: '1,234' is ambiguous.*Write 1,2340 or 1234"),
        ("t;id\n1.234;a\n", "ambiguous"),
        ("t\n1.5\n2,5\n1.234\n", "row 4.*ambiguous"),
        ("t\tversion\n1,234\t1.5\n", "ambiguous"),
        (xlsx(S=[["t"], [1.5], ["1,234"]]), "ambiguous"),
        (xlsx(S=[[], ["t"], [1], ["#DIV/0!"]]), "row 4, column t: '#DIV/0!'"),
        (xlsx(A=[["t"], [1]], B=[["t"], [2]]), "sheets A, B"),
        ("t\n1,23,4\n", "not a number"),
        ("t\n1 2\n", "not a number"),
        ("t\n10²\n", "not a number"),
        ("t\n1e9999999999\n", "million digits"),
        ("t\n" + "1\n" * 99 + "\x1b[31mred\n", r"'\\x1b\[31mred'"),
        ("id,t\n1,2\n2,1,5\n", "row 3: '2,1,5' has 3 cells, but the header has 2"),
        ("id,t,mass\n1,2,3\n2,3\n", "row 3: '2,3' has 2 cells, but the header has 3"),
        ("t, s\n1,5\n2\n", "row 3: '2' has 1 cell,"),
        ('t,note\n1,"open\n2,b\n', "row 2: a quotation mark"),
        ('t,note\n1,a\n2,"\n3,"\n4,b\n', "row 3: a quotation mark"),
        ("id,t\na,1\nb,2\nTotal,3\n", "row 4: 'Total' marks a summary"),
        ("id,t\n1,1\nid,t\n2,2\n", "row 3, column t: 't' is not a number"),
        ("y,x\n1,2\n", r"columns \(y, x\).*one of: t"),
        ("name,value\ns,1\nt,2\n", r"columns \(name, value\)"),
        ("t,t\n1,2\n", "columns 1 and 2 both match"),
        ("1.5\n2\n", "no header.*column"),
        ("a,1\nb,2\n", "no header.*column"),
        ("t\n", "no rows"),
        ("", "is empty"),
        (bytes(range(256)), "binary"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
    ],
)
def test_a_fault_is_named(save, content, message):
    with pytest.raises(InputError, match=f"data.csv.*{message}"):
        read_columns(save(content), ["t"])


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="cannot be read"):
            read_columns(path, ["t"])


def test_an_exact_name_wins(save):
    path = save("n,N,Reaction Time,k\n1,2,3,4\n")
    found = read_columns(path, ["N", "n", "reaction_time", "k", "K"])
    assert found == {"n": (1,), "N": (2,), "reaction_time": (3,), "k": (4,)}


def test_a_column_may_end_early_only_if_allowed(save):
    path = save("a,b\n1,2\n3,\n4\n")
    assert read_columns(path, ["a", "b"], ragged=True) == {"a": (1, 3, 4), "b": (2,)}
    with pytest.raises(InputError, match="row 3, column b: the value is missing"):
        read_columns(path, ["a", "b"])
    with pytest.raises(InputError, match="row 3, column b: the value is missing"):
        read_columns(save("a,b\n1,2\n3,\n4,5\n"), ["a", "b"], ragged=True)


def test_the_limit_counts_values(save, monkeypatch):
    monkeypatch.setattr(tables, "MAX_VALUES", 4)
    assert read_columns(save("a,b\n\n1,2\n\n3,4\n"), ["a", "b"]) == {"a": (1, 3), "b": (2, 4)}
    with pytest.raises(InputError, match="limit of 10 million"):
        read_columns(save("a,b\n1,2\n3,4\n5,6\n"), ["a", "b"])


def test_a_malformed_row_spoils_only_itself_even_in_a_worker(save):
    with open_sheet(save('k;note\n1,5;a\n2;b;c\n3;"open\n4;d\n'), ["k"]) as sheet:
        convention, rows = pickle.loads(pickle.dumps((sheet.convention, list(sheet.rows))))
    results = {}
    for row, cells in rows:
        assert len(cells) == 2
        try:
            results[row] = convention.number(cells[0], row, 0)
        except InputError:
            results[row] = None
    assert results == {2: fmpq(3, 2), 3: None, 4: None, 5: 4}


def test_rows_stream_and_keep_late_accents(save):
    path = save("k,name\n" + "1,abcdefgh\n" * 50_000 + "2,José\n")
    with open_sheet(path) as sheet:
        tracemalloc.start()
        for numbered in sheet.rows:
            last = numbered
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert last == (50_002, ["2", "José"])
    assert peak < 200_000


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.decimals(-(10**9), 10**9, places=3) | st.decimals(-(10**4), 10**4, places=0),
    st.sampled_from([".,", ",.", ", ", ".'"]),
    st.sampled_from(["f", ",f", "e"]),
)
def test_every_locale_reads_back(x, marks, style):
    cell = format(x, style).translate(str.maketrans(".,", marks))
    convention = Convention("file", ("x",), *marks)
    assert convention.number(cell, 2, 0) == fmpq(*x.as_integer_ratio())
