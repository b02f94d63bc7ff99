import gzip
import io
import zipfile

import pytest

CLEAN = "from,to,time\nA,B,1.5\nB,C,2\nC,A,3\n"
EDGES = [("A", "B", 1.5), ("B", "C", 2), ("C", "A", 3)]


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


SAME = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal comma": CLEAN.replace("1.5", '"1,5"'),
    "bars": CLEAN.replace(",", "|"),
    "aligned": "from   to  time\n  A    B   1.5\n  B    C   2\n  C    A   3\n",
    "padded quotes": 'from, "to", time\nA, "B", 1.5\nB, "C", 2\nC, "A", 3\n',
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "end of file mark": CLEAN + "\x1a",
    "title": "Trips, May 2024\nExported,2024-06-01\n\n" + CLEAN,
    "wide details": "Period,2024-05-01,2024-05-31\n" + CLEAN,
    "comments": "# one, two, three, four, five\n" + CLEAN.replace("B,C", "#later\n% x\nB,C"),
    "commented header": "# Trips from one stop to another\n#" + CLEAN,
    "commented header, spaces": "# " + CLEAN.replace(",", " "),
    "stated separator": "sep=:\n" + CLEAN.replace(",", ":"),
    "margins": ",,,,\n" + "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "row numbers": "#,from,to,time\n1,A,B,1.5\n2,B,C,2\n3,C,A,3\n",
    "index": ",from,to,time\n0,A,B,1.5\n1,B,C,2\n2,C,A,3\n",
    "files joined": CLEAN.replace("B,C", "\ufefffrom,to,time\nB,C"),
    "no header": CLEAN.partition("\n")[2],
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "rule under the header": CLEAN.replace("time\n", "time\n----,--,----\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"a/t.csv": CLEAN, "__MACOSX/a/._t.csv": "x", "README.txt": "Trips"}),
    "gzip in a zip": zipped(t=gzip.compress(CLEAN.encode())),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_a_clean_one(upload, name):
    read = upload(SAME[name])
    assert (read.edges, read.summary.skipped_rows) == (EDGES, 0)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Zürich Hbf", "cp1252"),
        ("São João", "cp1252"),
        ("Peñón", "cp1252"),
        ("Genève", "cp1252"),
        ("Nørreport", "cp1252"),
        ("Châtelet", "cp1252"),
        ("£", "cp1252"),
        ("Þingholt", "cp1252"),
        ("Århus", "cp1252"),
        ("Σύνταγμα", "cp1253"),
        ("Gare de l’Est", "cp1252"),  # noqa: RUF001
        ("Площадь Ленина", "cp1251"),
        ("東京駅", "cp932"),
        ("69 ℃ 🚲", "utf-8"),
        ("Dworzec Główny", "utf-16"),
    ],
)
def test_names_survive_the_encodings_of_windows(upload, name, encoding):
    file = CLEAN + "A,B,4\n" * 200 + f"{name},A,5\n"
    assert upload(file.encode(encoding)).edges[-1][0] == name


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Náměstí Míru", "cp1250"), ("Dworzec Główny", "cp1250"), ("Üsküdar İskelesi", "cp1254")],
)
def test_other_latin_code_pages_get_a_note_that_asks_for_their_name(upload, name, encoding):
    file = (CLEAN + f"{name},A,5\n").encode(encoding)
    assert f"encoding={encoding}" in upload(file).notes
    assert upload(file, encoding=encoding).edges[-1][0] == name


def test_fares_in_pounds_are_numbers(upload):
    file = "from,to,time,fare\nA,B,1,£2.50\nB,A,2,£1.75\n"
    assert upload(file.encode("cp1252")).shown("fare") == [2.5, 1.75]


def test_an_accent_is_found_after_megabytes_of_plain_text(upload):
    file = "from,to,time,x\n" + f"A,B,4,{'x' * 999}\n" * 1500 + "Zürich,A,5,x\n"
    read = upload(file.encode("cp1252"))
    assert read.edges[-1][0] == "Zürich"
    assert "1252" in read.notes


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_past_the_head_is_never_misread(upload, refusal, monkeypatch, encoding):
    monkeypatch.setattr("tggan.model.reading.formats.encoding._HEAD", 20)
    file = (CLEAN + "Zürich,A,5\n").encode(encoding)
    options = refusal(file).options if encoding == "cp1252" else {}
    assert upload(file, **options).edges[-1][0] == "Zürich"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_that_browsers_do_not_know_asks_for_its_encoding(upload, refusal, encoding):
    assert {"encoding": encoding} in refusal(CLEAN.encode(encoding)).proposals
    assert upload(CLEAN.encode(encoding), encoding=encoding).edges == EDGES


@pytest.mark.parametrize("encoding", ["ascii", "nonsense", "hex", "a\0"])
def test_a_wrong_encoding_is_named(refusal, encoding):
    assert refusal(CLEAN + "é,A,4\n", encoding=encoding).field == "encoding"


def test_lines_count_blank_lines_comments_and_breaks_within_cells(upload):
    file = (
        'Trips\nfrom,to,time\n\n"A\nnorth",B,1\n# a,b,c,d,e\nA,B,2,3\nA,,3\nB,A,x\nB,A,4\nA,B,4,5'
    )
    read = upload(file, skip_bad_rows=True)
    assert [row.line for row in read.summary.skipped] == [7, 8, 9, 11]
    assert read.edges == [("A\nnorth", "B", 1), ("B", "A", 4)]


def test_lines_stay_right_across_batches(upload):
    rows = [f"A,B,{i},{'x' * 500}\n" for i in range(20_000)]
    for at in (300, 9_000, 19_999):
        rows[at] = "A,B,1,x,y\n"
    rows[400], rows[15_000] = '"A\nB",B,1,x\n', ",B,1,x\n"
    read = upload("from,to,time,notes\n" + "".join(rows), skip_bad_rows=True)
    assert [row.line for row in read.summary.skipped] == [302, 9_003, 15_003, 20_002]


@pytest.mark.parametrize("rows_before", [1, 300])
def test_a_row_with_a_cell_too_many_is_not_read_shifted(refusal, rows_before):
    error = refusal(CLEAN + "A,B,4\n" * rows_before + "Main St, North,7,5\nA,B,6\n")
    assert (error.lines, error.options) == ([5 + rows_before], {"skip_bad_rows": "true"})


def test_a_header_that_lacks_a_name_is_not_read_shifted(refusal):
    assert "names 3 columns" in str(refusal("from to time\n1 5 6 10\n2 6 7 11\n"))


def test_a_row_that_lacks_a_cell_between_spaces_is_not_read_shifted(upload, refusal):
    file = "from to time weight\n1 2 10 1\n1  11 3\n2 1 12 1\n2 13\n"
    error = refusal(file)
    assert error.lines == [3]
    read = upload(file, **error.options)
    assert read.edges == [("1", "2", 10), ("2", "1", 12)]
    assert [row.line for row in read.summary.skipped] == [3, 5]


def test_the_row_names_of_r_have_no_name_in_the_header(upload):
    rows = "".join(f'"{i}" "A" "B" {i * 7}\n' for i in range(1, 13))
    assert upload('"from" "to" "time"\n' + rows).edges[0] == ("A", "B", 7)


@pytest.mark.parametrize("rest", ["A,B,5\nB,C,6\n", 'A,B,5\nB",C,6\n'])
def test_an_open_quote_does_not_swallow_rows(refusal, rest):
    assert "on line 5" in str(refusal(CLEAN + '"A,B,4\n' + rest))


def test_a_node_may_start_like_a_comment(upload):
    assert upload("from,to,time\n#rust,#go,1\n%a,#go,2\n").summary.edges == 2


def test_timestamps_hold_together_between_spaces(upload):
    one = upload("from time to\nA 2024-05-06 08:00:00 B\nB 2024-05-06 09:00:00 A\n")
    two = upload("from date time to\nA 2024-05-06 08:00:00 B\nB 2024-05-06 09:00:00 A\n")
    assert one.edges == two.edges == [("A", "B", 1714982400), ("B", "A", 1714986000)]


def test_numbers_may_be_set_apart_by_tabs_and_spaces_at_once(upload):
    assert upload("1 2\t\t10\n2 3\t\t20\n").edges == [("1", "2", 10), ("2", "3", 20)]


def test_a_zip_of_several_tables_asks_which(upload, refusal):
    file = zipped(**{"stops.csv": "stop\nA\n", "trips.csv": CLEAN})
    assert upload(file, **refusal(file).options).edges == EDGES


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("from,to,time\n", "no rows"),
        ("# nothing\n", "no rows"),
        (CLEAN.replace("\n", ""), "--data-binary"),
        ("1 2 1082040961" * 20_000, "--data-binary"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (zipped(t=CLEAN)[:-9], "cut short"),
        (b"%PDF-1.7 ...", "PDF"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old Excel"),
        (b"PAR1" + bytes(99), "damaged"),
        ("A,B\nB,C\n", "fewer than three"),
    ],
    ids=range(12),
)
def test_a_file_that_is_no_edge_list_is_refused_with_the_cause(refusal, file, cause):
    assert cause in str(refusal(file))
