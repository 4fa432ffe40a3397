import codecs
import csv
from datetime import datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from autograder.errors import UserError
from autograder.platforms import (
    Mark,
    Person,
    feedback_path,
    fill_gradebook,
    plain_csv,
    read_class_list,
    read_roster,
)
from tests.platforms.stand_ins import LiveCanvas, LiveMoodle, cells

# In each file, ¤ is the cell that Mara's grade belongs in.
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (88120),Homework 2: Control (88121),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,20.00,10.00,(read only)
"Quïll, Mara",48213,S0042,mquill,"Section A",¤,9.00,87.50
"Tern, Odo",48214,S0043,otern,Section A,12.00,,60.00
"Tern, Odo",48215,S0044,otern2,Section A,EX,,
"Student, Test",48999,,3f9a,Section A,,,
"""
WORKSHEET = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (submission)","Online text","Last modified (grade)","Feedback comments"
"Participant 48213","Mara Quïll",mara@example.edu,Submitted,¤,20.00,Yes,-,"a ""b"",
c",-,
"Participant 48214","Odo Tern",odo@example.edu,Submitted,12.00,20.00,Yes,-,,-,"See me."
"""
GERMAN = """\
ID;"Vollständiger Name";E-Mail-Adresse;Status;Gruppe;Bewertung;Bestwertung;\
"Bewertung kann geändert werden";"Zuletzt geändert (Abgabe)";"Zuletzt geändert (Bewertung)";\
"Feedback als Kommentar"
Teilnehmer/in48213;"Mara Quïll";mara@example.edu;Abgegeben;1;¤;20,00;Ja;-;-;
Teilnehmer/in48214;"Odo Tern";odo@example.edu;Abgegeben;1;12,00;20,00;Ja;-;-;
"""
CHINESE = """\
识别码,状态,成绩,最高成绩,成绩可以更改,最后修改（学生）,最后修改（教师）
参与者48213,已提交,¤,20.00,是,-,-
"""
MOODLE = """\
"First name",Surname,"ID number","Email address","Assignment: Lab 1 (Real)",\
"Course total (Real)","Last downloaded from this course"
Mara,Quïll,S0042,mara@example.edu,¤,-,1930424875
Odo,Tern,48213,odo@example.edu,12.00,12.00,1930424875
Una,Vole,,una@example.edu,-,-,1930424875
"""
BLACKBOARD = """\
Last Name\tFirst Name\tUsername\tStudent ID\tTotal [Total Pts: up to 20 Score] |70\t\
Lab 1 [Total Pts: 20 Score] |71
Quïll\tMara\t48213\tS0042\t\t¤
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Lab 1 Points Grade <Numeric MaxPoints:20 Weight:5>,\
End-of-Line Indicator
#S0042,#mquill,Quïll,Mara,¤,#
"""
MARA = Mark("48213", "Mara Quïll", 7, 8)


@pytest.fixture
def save(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "class.csv").write_bytes(text.replace("¤", "").encode(encoding))
        return tmp_path / "class.csv"

    return write


def fill(path, marks, assignment="Lab 1", column=None):
    return fill_gradebook(read_class_list(path), marks, assignment=assignment, column=column)


@pytest.mark.parametrize(
    ("text", "separator", "platform", "row"),
    [
        (CANVAS, ",", "canvas", "Quïll, Mara|48213|S0042|mquill|Section A|17.50"),
        (
            CANVAS.replace(",", ";").replace(".", ","),
            ";",
            "canvas",
            "Quïll; Mara|48213|S0042|mquill|Section A|17,50",
        ),
        (
            "sep=,\nMy class\n\n" + CANVAS.upper() + ",,,\n",
            ",",
            "canvas",
            "QUÏLL, MARA|48213|S0042|MQUILL|SECTION A|17.50",
        ),
        (WORKSHEET, ",", "moodle", "Participant 48213|Mara Quïll|17.50|-"),
        (GERMAN, ";", "moodle", "Teilnehmer/in48213|Mara Quïll|17,50|-"),
        (CHINESE, ",", "moodle", "参与者48213|17.50|-"),
        (MOODLE, ",", "moodle", "Mara|Quïll|S0042|mara@example.edu|7.00|1930424875"),
        (BLACKBOARD, "\t", "blackboard", "Quïll|Mara|48213|S0042|17.50"),
        (BRIGHTSPACE, ",", "brightspace", "#S0042|#mquill|Quïll|Mara|17.50|#"),
        ("Name,ID,Lab 1,Lab 2\nMara Quïll,48213,¤,-3\n", ",", "plain", "Mara Quïll|48213|7.00|-3"),
    ],
    ids=lambda value: ascii(value[:12]),
)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_an_upload_holds_only_who_and_the_new_grade(
    save, text, separator, platform, row, encoding, end
):
    path = save(text.replace("\n", end), encoding)
    filled = fill(path, [MARA], "lab01")
    header, *rows = cells(filled.data, separator)
    assert rows == [row.split("|")] and len(header) == len(rows[0])
    assert (read_class_list(path).platform.name, filled.written, filled.unmatched) == (
        platform,
        1,
        (),
    )
    assert ("no maximum" if "|7.00" in row else "were scaled") in " ".join(filled.notes)


def test_an_old_canvas_export_undoes_nothing_that_was_entered_since(save):
    text = CANVAS.replace("Section,", "Section,Notes,").replace(",,,,,", ",,,,,,")
    text = text.replace("Section A,", "Section A,old,").replace('A",', 'A",old,')
    since = {("48213", "88121"): "9.50", ("48214", "88120"): "15.00", ("48214", "88121"): "8.00"}
    canvas = LiveCanvas(dict(since), {"88120": 20, "88121": 12}, {"48213": "new"})
    canvas.take(fill(save(text), [MARA, Mark("48214", "", None, 8)]).data)
    assert canvas == LiveCanvas(
        since | {("48213", "88120"): "17.50"}, {"88120": 20, "88121": 12}, {"48213": "new"}
    )


def test_canvas_is_warned_of_only_where_it_applies(save):
    def notes(text, *marks):
        return " ".join(fill(save(text), marks).notes)

    assert "twice" not in notes(CANVAS, MARA) and "anonymous" not in notes(CANVAS, MARA)
    assert "off for 48213. If the course has" in notes(
        CANVAS, Mark("48213", "", 6, 8, penalised=True)
    )
    hidden = notes(CANVAS.replace("¤", "N/A"), MARA)
    assert "not assigned" in hidden and "excused" not in hidden
    assert "SpeedGrader" in notes(CANVAS, Mark("k3Tq9", "", 7, 8))


def worksheet(*rows):
    """A row is (participant, name, group, status, whether it can be changed)."""
    return "\n".join(
        [
            "Identifier,Full name,Status,Group,Grade,Maximum Grade,Grade can be changed,"
            "Last modified (submission),Last modified (grade),Feedback comments",
            *(
                f'Participant {number},{name},"{status}",{group},,20.00,{unlocked},'
                f'"Tuesday, 4 March 2031, 9:0{number} PM",-,'
                for number, name, group, status, unlocked in rows
            ),
        ]
    )


TEAMS = worksheet(
    (1, "Mara Quill", "Team Heron", "Submitted", "Yes"),
    (
        2,
        "Odo Tern",
        "Team Heron",
        "Submitted - Extension granted until: Friday, March 7, 2031, 12:00 PM",
        "Yes",
    ),
    (3, "Una Vole", "Team Wren", "Submitted", "No"),
)


def test_moodle_takes_every_grade_that_is_reported_as_written(save):
    marks = [
        Mark("1", "Mara Quill", 9, 8),
        Mark("2", "Participant", 4, 8),
        Mark("3", "Una Vole", 4, 8),
    ]
    filled = fill(save(TEAMS), marks)
    moodle = LiveMoodle(20, comments={"1": "Written since."}, locked={"3"})
    assert moodle.take_worksheet(filled.data) == filled.written == 2
    assert (moodle.grades, moodle.comments) == ({"1": 20, "2": 10}, {"1": "Written since."})
    assert "higher grade: 1." in " ".join(filled.notes) and "locked in Moodle: 3." in " ".join(
        filled.notes
    )


def test_the_order_that_moodle_needs_is_stated(save):
    filled, moodle = fill(save(TEAMS), [Mark("1", "Mara Quill", 7, 8)]), LiveMoodle(20)
    moodle.take_feedback([feedback_path("moodle", "Mara Quill_1_assignsubmission_file/a.py", "1")])
    assert moodle.take_worksheet(filled.data) == 0
    assert "Upload the grades before feedback.zip" in " ".join(filled.notes)


def test_a_groups_mark_reaches_its_members_and_not_whoever_has_its_number(save):
    team = Mark("3", "Team Heron", 4, 8)
    moodle = LiveMoodle(20)
    moodle.take_worksheet(fill(save(TEAMS), [team]).data)
    assert moodle.grades == {"1": 10, "2": 10}
    assert fill(save(TEAMS.replace("Group", "Other")), [team]).unmatched == ("3",)
    assert fill(save(TEAMS), [team, Mark("1", "Mara Quill", 8, 8)]).written == 1


def test_a_canvas_group_is_known_by_its_run_together_name(save):
    roster = read_roster(
        save("name,canvas_user_id,group_name\nA B,7,Team Heron\nC D,8,Team Heron\nE F,9,7\n")
    )
    assert roster.credited("8", "teamheron") == roster.people[:2]
    assert roster.credited("8", "dc") == roster.people[1:2]
    assert roster.credited("7") == roster.people[:1]


def test_a_worksheet_gives_times_and_extensions(save):
    roster, zone = read_roster(save(TEAMS)), ZoneInfo("Europe/Oslo")
    assert roster.times("1", "Mara Quill", zone) == (datetime(2031, 3, 4, 21, 1, tzinfo=zone), None)
    assert roster.times("2", "Odo Tern", zone)[1] == datetime(2031, 3, 7, 12, tzinfo=zone)
    assert roster.times("9", "Mara Quill", zone) == (None, None)


def test_a_row_of_sums_is_neither_a_student_nor_the_maximum(save):
    gradebook = read_class_list(save(TEAMS + "\nTotal,,,,,60.00"))
    assert len(gradebook.roster.people) == 3
    assert fill(gradebook.table.path, [Mark("1", "", 4, 8)]).data.endswith(b",10.00,-\r\n")
    assert len(read_roster(save("Name,ID\nOdo Tern,7\nMara Quill,8\nTotal,15\n")).people) == 2


def test_a_column_added_to_a_canvas_file_is_scaled_but_a_total_is_refused(save):
    path = save(CANVAS.replace("Lab 1 (88120)", "Extra"))
    assert cells(fill(path, [MARA], column="Extra").data)[1][5] == "17.50"
    with pytest.raises(UserError, match="read only"):
        fill(path, [MARA], column="Current Score")


def blackboard(display):
    return (
        f"Last Name,First Name,Username,Homework 2: Control [Total Pts: {display}] |71,"
        "Final exam [Total Pts: 100 Score] |72\nQuill,Mara,48213,,\n"
    )


@pytest.mark.parametrize("column", [None, "Homework 2: Control", "71"])
@pytest.mark.parametrize(
    ("display", "grade"),
    [
        ("100 Percentage", "87.50"),
        ("50 Percentage", "87.50"),
        ("50 Score", "43.75"),
        ("50", "43.75"),
    ],
)
def test_a_blackboard_column_is_filled_as_it_is_displayed(save, column, display, grade):
    header, row = cells(fill(save(blackboard(display)), [MARA], "05_control", column).data)
    assert header[3].startswith("Homework 2") and row[3:] == [grade]


@pytest.mark.parametrize("display", ["50 Letter", "50 Complete/Incomplete", "50 Text"])
def test_a_blackboard_column_that_shows_no_number_is_refused(save, display):
    with pytest.raises(UserError, match="display to Score"):
        fill(save(blackboard(display)), [MARA], "05_control")


@given(other=st.text(' a,;"\r\n\té'), quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
@example(other=";\n;\n;\n", quoting=csv.QUOTE_MINIMAL)
def test_whatever_the_other_cells_hold_they_are_kept(tmp_path_factory, other, quoting):
    rows = [["ID", "Note", "Lab 1", "More"], ["48213", "x" + other, "", "y" + other]]
    path = tmp_path_factory.mktemp("cells") / "class.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=quoting).writerows(rows)
    rows[1][2] = "7.00"
    assert cells(fill(path, [MARA]).data) == rows


def test_unknown_excused_and_unmatched_students_change_nothing(save):
    marks = [
        Mark("48213", "", None, 8),
        Mark("48214", "", None, 8),
        Mark("48215", "", 8, 8),
        Mark("11111", "Mara Quïll", 8, 8),
    ]
    filled = fill(save(CANVAS), marks)
    assert (cells(filled.data)[1:], filled.written, filled.unmatched) == ([], 0, ("11111",))


def test_a_real_zero_is_written_and_the_replacement_is_reported(save):
    filled = fill(save(CANVAS), [Mark("otern", "", 0, 8)])
    assert cells(filled.data)[1][5] == "0.00"
    assert "An earlier grade is replaced: 48214." in filled.notes


def test_two_namesakes_do_not_share_one_row(save):
    marks = [MARA, Mark("48299", "Mara Quïll", 1, 8)]
    filled = fill(save(BRIGHTSPACE), marks)
    assert filled.written == 0 and "row of S0042: 48213, 48299." in " ".join(filled.notes)


def test_a_name_in_an_upload_is_never_a_formula(save):
    assert cells(fill(save(CANVAS.replace("Quïll", "=1")), [MARA]).data)[1][0] == "'=1, Mara"


@pytest.mark.parametrize(
    ("assignment", "column"),
    [("05_control", None), ("hw2", None), ("x", "88121"), ("Lab 1", "homework 2: control")],
)
def test_a_column_is_found_by_topic_id_or_title(save, assignment, column):
    filled = fill(save(CANVAS), [MARA], assignment=assignment, column=column)
    assert cells(filled.data)[1][5:] == ["8.75"]


@pytest.mark.parametrize("text", [CANVAS, CANVAS.replace("Lab 1", "Homework 2: Control")], ids=len)
@pytest.mark.parametrize("column", [None, "ID", "Lab 11"])
def test_an_unclear_column_is_refused_with_the_choices(save, text, column):
    assignment = "01_monte_carlo" if text is CANVAS else "05_control"
    with pytest.raises(UserError, match=r"\(88120\)\n.*\(88121\)$"):
        fill(save(text), [MARA], assignment=assignment, column=column)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CANVAS.replace("20.00", '"1,250"'), "maximum"),
        (WORKSHEET.replace("Maximum Grade", "Scale"), "scale"),
        (CANVAS.replace("48213", "4.82E+11"), "line 4: a spreadsheet has rounded"),
        (CANVAS.replace("48214", "48213"), "lines 4 and 5"),
        (CANVAS + '"Vole, Una', "line 8: a quotation mark"),
        ("Name,ID\nMara Quill,\n", "line 2: 'Mara Quill' has no id"),
        ("Name\nOdo Tern\nOdo Tern\n", "lines 2 and 3"),
        ("Colour,Size\nred,3\n", "who the students are"),
        ("Name,ID\n", "no students"),
        ("\n", "empty"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(save, text, cause):
    with pytest.raises(UserError, match=cause):
        fill(save(text), [MARA])


@pytest.mark.parametrize("title", ["Lab 1", "Final exam", "Quiz 2: Control"])
def test_even_a_lone_empty_column_is_not_guessed(save, title):
    with pytest.raises(UserError, match="Name one of these"):
        fill(save(BRIGHTSPACE.replace("Lab 1", title)), [MARA], "05_control")


def test_excels_own_formats_read_like_the_original(save, tmp_path):
    original = read_roster(save(CANVAS)).people
    assert read_roster(save(CANVAS, "cp1252")).people == original
    book = openpyxl.Workbook()
    for row in cells(CANVAS.replace("¤", "").encode()):
        book.active.append([float(c) if c.replace(".", "").isdigit() else c or None for c in row])
    book.save(tmp_path / "class.xlsx")
    assert read_roster(tmp_path / "class.xlsx").people == original
    assert fill(tmp_path / "class.xlsx", [MARA]).data == fill(save(CANVAS), [MARA]).data


@pytest.mark.parametrize(("name", "cause"), [("a.xlsx", "Excel workbook"), ("a.xls", "not text")])
def test_a_file_that_is_no_table_is_refused_with_the_cause(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"\xd0\xcf\x11\xe0\0\0\0")
    with pytest.raises(UserError, match=cause):
        read_roster(tmp_path / name)


def test_a_canvas_roster_holds_only_students_and_never_matches_by_name(save):
    roster = read_roster(save(CANVAS))
    mara = Person("48213", "Quïll, Mara", ("S0042", "mquill"), "Mara", "Quïll")
    assert [person.id for person in roster.people] == ["48213", "48214", "48215"]
    assert roster.find("48213") == roster.find("MQuill") == roster.find("s0042") == mara
    assert roster.find("11111", "quïllmara") is None


def test_a_participant_number_is_not_taken_for_a_student_number(save):
    roster = read_roster(save(MOODLE))
    assert roster.find("48213", "Mara Quïll").id == "S0042"
    assert roster.find("48213", "Ivo Wren") is None
    assert roster.find("70001", "Una Vole").id == "una@example.edu"


def test_a_name_matches_only_if_unique_and_the_id_is_of_another_sort(save):
    text = "Student no.;Name;Login\n0042;Mara Lise Quill;mq\n0043;Odo Tern;ot\n0044;Odo Tern;ot2\n"
    roster = read_roster(save(text))
    assert roster.find("48213", "quillmaralise") == roster.find("42") == roster.people[0]
    assert roster.find("quill_mara_lise") == roster.people[0]
    assert roster.find("48214", "Odo Tern") is None
    assert roster.find("0099", "Mara Lise Quill") is None
    assert roster.find("mq2", "Mara Lise Quill") is None


@pytest.mark.parametrize("cell", ["48213.0", "48213,00", "48,213", "4.8213E+04", " 48213 "])
def test_an_id_that_a_spreadsheet_reformatted_is_restored(save, cell):
    assert read_roster(save(f"ID;Name\n{cell};Mara Quill\n")).people[0].id == "48213"


def test_plain_csv_keeps_numbers_and_leaves_the_unknown_empty():
    data = plain_csv(["a", "b", "c", "d"], [["Quïll, Mara", None, 0.1 + 0.2, -2]])
    assert cells(data) == [["a", "b", "c", "d"], ["Quïll, Mara", "", "0.3", "-2"]]
    assert data.startswith(codecs.BOM_UTF8)  # Or Excel shows "QuÃ¯ll".


@given(st.text('=+-@;, \t\r\n"a'), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_under_any_separator(text, separator):
    data = plain_csv(["name", text], [["x", text]])
    assert cells(data)[1][1].replace("'", "") == text
    split = [cell.strip() for row in cells(data, separator) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in split)
