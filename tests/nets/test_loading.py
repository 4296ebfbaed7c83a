"""Files as people save them give the same data set as a clean one, or a message with the place."""

import csv
import datetime
import io
import os
import unicodedata

import numpy as np
import openpyxl
import pytest

from tensorlet.nets.dataset import InputError
from tensorlet.nets.loading import load, load_inputs, load_test
from tensorlet.nets.tables import sheets, sources

CLEAN = """\
id,city,joined,income,share,churn
001,Zürich,2021-03-14,1200.5,0.12,1
002,Paris,2021-11-02,54000.25,0.5,0
003,Paris,2022-01-25,-310.75,,0
004,Zürich,2022-07-08,2750,0.25,1
005,Paris,2023-02-19,1234567.1,0.9,0
006,Zürich,2023-05-05,880.4,0.07,1
"""
ROWS = list(csv.reader(io.StringIO(CLEAN)))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [path]

    return save


def respelled(separator=",", **spellers):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(ROWS[0])
    for row in ROWS[1:]:
        named = zip(ROWS[0], row, strict=True)
        writer.writerow([cell and spellers.get(name, str)(cell) for name, cell in named])
    return text.getvalue()


def dated(form):
    return respelled(joined=lambda cell: datetime.date.fromisoformat(cell).strftime(form))


def german(cell):
    return f"{float(cell):,}".translate(str.maketrans(",.", ".,"))


def assert_is_clean(data):
    assert (data.label, data.classes, data.rows_read) == ("churn", ("0", "1"), 6)
    assert data.labels.tolist() == [1, 0, 0, 1, 0, 1]
    assert [*data.schema.kinds] == ["city", "joined", "income", "share"]
    assert data.column("city").categories == ("Paris", "Zürich")
    expected = {
        "city": [1, 0, 0, 1, 0, 1],
        "joined": [18700, 18933, 19017, 19181, 19407, 19482],
        "income": [1200.5, 54000.25, -310.75, 2750, 1234567.1, 880.4],
        "share": [0.12, 0.5, np.nan, 0.25, 0.9, 0.07],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(data.column(name).values, values, rtol=1e-15)


FORMS = {
    "clean": CLEAN,
    "bom": CLEAN.replace("id", '"id"').encode("utf-8-sig"),
    "utf-16": respelled("\t").encode("utf-16"),
    "windows-1252": respelled(income=lambda cell: f"{cell} €").encode("cp1252"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n003", "\n\n  \n,,,,,\n003") + "\n\n",
    "title": "Customers, by year\n\n" + CLEAN,
    "padded title": "Customers,,,,,\nExported,2024-01-01,,,,\n" + CLEAN,
    "totals": CLEAN + "Total,,,1293087.5,,3\n",
    "padded cells": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "decimal commas": respelled(";", income=german, share=german),
    "quoted decimal commas": respelled(share=german),
    "money": respelled(income=lambda cell: f"${float(cell):,.2f}"),
    "accounting": CLEAN.replace("-310.75", "($310.75)"),
    "percent": respelled(share=lambda cell: f"{float(cell):.0%}"),
    "n/a": CLEAN.replace(",,", ",N/A,"),
    "float labels": respelled(churn=lambda cell: f"{int(cell):e}"),
    "letter case": CLEAN.replace("005,Paris", "005,PARIS"),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "month names": dated("%d %b %Y"),
    "times": dated("%Y-%m-%dT02:00+02:00"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(saved, form):
    assert_is_clean(load(saved(FORMS[form])))
    schema = load(saved(CLEAN)).schema
    assert_is_clean(load_test(saved(FORMS[form]), schema))


def test_workbook(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["A cover page"])
    sheet = book.create_sheet("Customers")
    sheet.append(["A title"])
    sheet.append(ROWS[0])
    for serial, city, joined, *numbers in ROWS[1:]:
        day = datetime.date.fromisoformat(joined)
        sheet.append([int(serial), city, day, *[float(n) if n else None for n in numbers]])
        sheet.cell(sheet.max_row, 1).number_format = "000"
    book.save(path := tmp_path / "data.xlsx")
    data = load([path])
    assert_is_clean(data)
    assert load_inputs([path], data.schema).carried["id"][0] == "001"
    monkeypatch.setattr(sources, "LARGEST_WORKBOOK", 1000)
    with pytest.raises(InputError, match="Save it as CSV"):
        load([path])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("2750", "tbd"), r"data.csv, line 5, column 4 \(income\): 'tbd' is not a n"),
        (CLEAN.replace("2750", "inf"), "line 5, column 4"),
        (CLEAN.replace("2750", "tbd").replace("2,Paris", '2,"Pa\nris"'), "line 6, column 4"),
        (CLEAN.replace("2022-07-08", "2022-02-30"), "line 5, column 3 .* is not a date"),
        (CLEAN.replace("0.9,0", "0.9,oops"), r"line 6, column 6 \(churn\)"),
        (CLEAN.replace("2750", "2,750"), "line 5 has 7 cells"),
        (CLEAN.replace("1200.5", "1,200,0,5"), "line 2 has 9 cells"),
        (CLEAN.replace("5,Paris", '5,"Paris'), "line 6 opens a quote"),
        ("day,y\n01/02/2024,0\n03/02/2024,1\n", "line 2, column 1 .* the day or the month"),
        ("day,y\n13/02/2024,0\n14/02/2024,0\n02/13/2024,1\n", "line 4, column 1"),
        ("size;y\n850;0\n1.200;1\n", "line 3, column 1 .* decimals or thousands"),
        ("1.5,oops\n2.5,0.1\n3.5,0.2\n4.5,0.3\n", "line 1, column 2"),
        ("x,y\n0.5,a\n1.5,a\n", "at least two classes"),
        ("a,x,b\n0,.5,1\n1,.6,0\n1,.7,0\n0,.8,0\n", "Which column is the label. Both"),
        ("a,b\n0.5,1.5\n1.5,2.5\n", "Which column is the label. Neither"),
        ("sex,target\nf,1.5\nm,2.5\nf,3.5\n", "target is named like a label"),
        ("1 2 0\n3 4 1\n", "one column only"),
        (b"\x1f\x8b\x08\0,\xff", "neither text nor .xlsx"),
        ("x,y\n", "no rows"),
        ("\n\n", "is empty"),
        (b"PK\3\4 and no more", "not a readable .xlsx"),
    ],
)
def test_messages(saved, content, message):
    with pytest.raises(InputError, match=message):
        load(saved(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        load([tmp_path / "absent"])


@pytest.mark.parametrize(
    ("content", "label", "labels"),
    [
        ("1,0.5,2.5\n0,0.1,3.5\n1,0.2,1.5\n", "column 1", [1, 0, 1]),
        ("5.1,3.5,b\n4.9,3.0,a\n4.7,3.2,a\n\n", "column 3", [1, 0, 0]),
        (",3.5,b\n4.9,3.0,a\n4.7,3.2,a\n", "column 3", [1, 0, 0]),
        ("1,5;2,5;0\n3,5;4,5;1\n", "column 3", [0, 1]),
        ("A title\n5.1,3.5,b\n4.9,3.0,a\n", "column 3", [1, 0]),
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", "column 3", [0, 1, 1, 0]),
        ("0,0,0\n0,0,1\n0,1,0\n1,1,1\n", "column 1", [0, 0, 0, 1]),
        ("red,big,x\nred,small,y\nblue,big,y\nblue,small,y\n", "column 3", [0, 1, 1, 1]),
        ("0,1,2,kind\n.1,.2,.3,10\n.4,.5,.6,9\n", "kind", [1, 0]),
        ("x,y\n" + "".join(f"{x},{2 * x}\n" for x in range(12)), "y", [*range(0, 24, 2)]),
    ],
)
def test_finds_header_and_label(saved, content, label, labels):
    data = load(saved(content))
    assert (data.label, data.labels.tolist()) == (label, labels)


def test_options_override(saved):
    path = saved(CLEAN.replace("2750", "tbd"))
    data = load(path, label="CITY", drop=["3,share"], numeric=["income"], categorical=["id"])
    assert data.schema.kinds == {"id": "category", "income": "number", "churn": "number"}
    assert data.column("id").categories[0] == "001"
    assert np.isnan(load_test(path, data.schema).column("income").values[3])
    assert load(saved(CLEAN), task="regression").task == "regression"
    assert load(saved(CLEAN), label="4").labels[0] == 1200.5
    with pytest.raises(InputError, match="no column '0'"):
        load(path, label="0")


def test_ids_and_free_text_are_left_out_and_named(saved):
    rows = [
        f"{n},{900 + 7 * n},{n % 3},note about {n},{'123'[n % 3] if n % 4 else '4+'},{n % 2}"
        for n in range(40)
    ]
    data = load(saved("\n".join([",PassengerId,store_id,remark,doors,sold", *rows])))
    assert data.schema.kinds == {"store_id": "category", "doors": "category"}
    assert {"Left out (ID): column 1, PassengerId", "Left out (free text): remark"} <= {*data.notes}


def test_leading_zeros_make_a_code_only_as_a_habit(saved):
    data = load(saved("age,zip,y\n07,02134,0\n45,90210,1\n31,90210,0\n"))
    assert data.schema.kinds == {"age": "number", "zip": "category"}


def test_rows_without_a_label_are_counted(saved):
    data = load(saved(CLEAN.replace("0.9,0", "0.9,")))
    assert (len(data), data.rows_read) == (5, 6)
    assert "Skipped 1 row without a label." in data.notes
    assert data.column("income").values[-1] == 880.4


def test_labels_in_a_second_file(saved):
    features = saved("1.5,2.5\n3.5,4.5\n5.5,6.5\n")
    data = load(features, labels=saved("1.000000e+00\nN/A\n0.000000e+00\n", "y.csv")[0])
    assert (data.classes, data.labels.tolist(), data.rows.tolist()) == (("0", "1"), [1, 0], [0, 2])
    for words in ("kind\na\nb\nb\n", "a\nb\nb\n", "My report\n\nkind\na\nb\nb\n"):
        assert load(features, labels=saved(words, "y.csv")[0]).labels.tolist() == [0, 1, 1]
    with pytest.raises(InputError, match="4 labels below its header"):
        load(features, labels=saved("kind\na\nb\na\nb\n", "y.csv")[0])
    with pytest.raises(InputError, match="2 labels, for 3 rows"):
        load(features, labels=saved("0\n1\n", "y.csv")[0])


@pytest.mark.parametrize("words", [b"a\nb\nb\n", b"My report\n\nkind\na\nb\nb\n"])
def test_labels_from_a_pipe(saved, words):
    reading, writing = os.pipe()
    os.write(writing, words)
    os.close(writing)
    data = load(saved("1.5,2.5\n3.5,4.5\n5.5,6.5\n"), labels=f"/dev/fd/{reading}")
    os.close(reading)
    assert data.labels.tolist() == [0, 1, 1]


def test_several_files_are_matched_by_name(saved):
    rest = "\n".join(";".join(reversed(row)) for row in [ROWS[0], *ROWS[4:]])
    first = "\n".join(CLEAN.splitlines()[:4])
    assert_is_clean(load(saved(first) + saved(rest.replace("city", "City"), "more.csv")))


def test_prediction_keeps_every_row_and_its_ids(saved):
    schema = load(saved(dated("%d/%m/%Y"))).schema
    later = "share,income,joined,city,id,ref\nN/A,N/A,,,0070,1e5\n\n1,2,02/01/1970,Oslo,NA,1.50\n"
    data = load_inputs(saved(later), schema)
    carried = {name: cells.tolist() for name, cells in data.carried.items()}
    assert carried == {"id": ["0070", "NA"], "ref": ["1e5", "1.50"]}
    assert data.column("joined").values[1] == 1
    assert any("Never seen" in note and "Oslo" in note for note in data.notes)
    with pytest.raises(InputError, match="lacks these columns: joined, share"):
        load_inputs(saved("city,income\nParis,1\n"), schema)


def test_prediction_without_a_header(saved):
    schema = load(saved("1,0.5,2.5\n0,0.1,3.5\n")).schema
    for content in ("0,7,8\n", "7,8\n", "p,q\n7,8\n"):
        data = load_inputs(saved(content), schema)
        assert [column.values.tolist() for column in data.columns.values()] == [[7], [8]]
    assert len(load_inputs(saved("N/A,N/A\n7,8\n"), schema)) == 2
    with pytest.raises(InputError, match="has 4 columns, but 3 are expected"):
        load_inputs(saved("1,2,3,4\n"), schema)


def test_a_class_never_seen_is_counted(saved):
    schema = load(saved("x,y\n.1,a\n.2,b\n.3,c\n")).schema
    data = load_test(saved("x,y\n.1,c\n.2,new\n.3,b\n"), schema)
    assert data.labels.tolist() == [2, 3, 1]
    assert data.classes == ("a", "b", "c", "new")
    assert any("wrong: 1 row" in note for note in data.notes)


def test_what_comes_after_the_first_chunk(saved, monkeypatch):
    monkeypatch.setattr(sheets, "_CHUNK_CELLS", 1)
    monkeypatch.setattr(sources, "_BLOCK", 100)
    start = "x;y\n" + "0,5;a\n1,125;b\n" * 1000
    data = load(saved((start + "1.200,5 €;é\n").encode("cp1252")))
    assert data.column("x").values[-3:].tolist() == [0.5, 1.125, 1200.5]
    assert data.classes == ("a", "b", "é")
    for last, message in [("oops;a", "line 2002, column 1"), ("1;2;3;a", "line 2002 has 4 cells")]:
        with pytest.raises(InputError, match=message):
            load(saved(start + last))
