import openpyxl
import pytest

from foldlens.base.tables import format_row, format_table, locate, read_table
from foldlens.errors import FoldlensError

EXPECTED = [("1e10", "1.10"), ("b, c.pdb", "2.60")]


def cells(path):
    return [(row["file"], row["label"]) for row in read_table(path, ["file", "label"]).rows]


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "file\tlabel\n1e10\t1.10\nb, c.pdb\t2.60\n",
        '\ufeffFile,LABEL\r\n1e10,1.10\r\n"b, c.pdb",2.60\r\n',
        "My set, 2027;;\n;;\n;File ;Label\n;1e10;1.10\n;;\n\n;b, c.pdb; 2.60",
    ],
)
def test_as_spreadsheets_save_text(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert cells(tmp_path / "t.csv") == EXPECTED


def test_a_workbook(tmp_path):
    assert (
        cells(workbook(tmp_path / "t.xlsx", [["Title"], [], ["File", "Label"], *EXPECTED]))
        == EXPECTED
    )


@pytest.mark.parametrize("row", [("a.pdb", 1.1), (1e10, "kinase")])
def test_text_that_a_workbook_made_a_number_is_refused(tmp_path, row):
    with pytest.raises(FoldlensError, match="row 2: the spreadsheet turned"):
        cells(workbook(tmp_path / "t.xlsx", [["file", "label"], row]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,class\na,b", "no header row with the columns file, label"),
        (b"file,label\na,1-50,51-99", "row 2, has more cells"),
        (b"file,label,Label\na,b,c", "two columns named label"),
        (b"file,label\n\xe9,b", "not UTF-8"),
    ],
)
def test_an_unusable_table_names_the_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(FoldlensError, match=cause):
        cells(tmp_path / "t.csv")


def test_no_cell_is_a_formula_and_each_reads_back(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "+cmd", "-2+3+cmd|x", '"quoted"']
    assert format_row(texts[:2]) == "'=1+1\t'@SUM(A1)\n"
    (tmp_path / "t.tsv").write_text(format_table(["file", "label"], zip(texts, texts, strict=True)))
    assert [file for file, _ in cells(tmp_path / "t.tsv")] == texts


def test_choppings_and_numbers_are_written_as_they_are():
    texts = ["-3-18_296-459,19-156A", "-5--2", "-0.25", "-1e-05"]
    assert format_row([*texts, "two\nlines"]) == "\t".join([*texts, "two lines"]) + "\n"


def test_a_tilde_is_a_home_folder_only_if_there_is_one(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    assert str(locate(tmp_path, "~/x.pdb")) == "/home/someone/x.pdb"
    assert locate(tmp_path, "~nobody9\\x.pdb") == tmp_path / "~nobody9" / "x.pdb"
