import os
import stat
import tracemalloc
import unicodedata
import zipfile
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.errors import UserError
from autograder.platforms import (
    collect,
    collect_student,
    feedback_path,
    identity_doubts,
    listing,
    uploads,
)
from tests.platforms.archives import PLATFORMS, HandIn, contents, download, zipped

OSLO = ZoneInfo("Europe/Oslo")
CLASS = [
    HandIn("48213", "Mara Quill", {"lab.ipynb": b"first"}),
    HandIn("48214", "Mara Quill", {"lab.ipynb": b"namesake"}),
    HandIn("48215", "Нура 阑段", {"моя работа (1).IPYNB": b"third"}),
]
WORK = {("48213", b"first"), ("48214", b"namesake"), ("48215", b"third")}


def gather(*paths):
    return collect(paths, timezone=OSLO)


def work(found):
    return {(upload.student, upload.read()) for upload in found if not problem(upload)}


def problem(upload):
    try:
        upload.read()
    except UserError as error:
        return str(error)


def as_zip(root, files, name="class.zip"):
    (root / name).write_bytes(zipped(files))
    return root / name


def as_folder(root, files):
    for name, content in files.items():
        path = root / "class" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root / "class"


def with_flag(data, change):
    """A one-file zip with its general-purpose flags changed in both headers."""
    data = bytearray(data)
    for at in (6, data.rindex(b"PK\x01\x02") + 8):
        data[at : at + 2] = change(int.from_bytes(data[at : at + 2], "little")).to_bytes(
            2, "little"
        )
    return bytes(data)


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("store", [as_zip, as_folder])
@pytest.mark.parametrize("wrapper", ["", "rl_2031_1_lab/"])
def test_a_download_gives_each_id_its_own_work(tmp_path, platform, store, wrapper):
    files = {wrapper + name: data for name, data in contents(platform, CLASS).items()}
    found = gather(store(tmp_path, files | {"__MACOSX/._x.ipynb": "", ".DS_Store": ""}))
    assert work(found) == WORK
    assert [upload.platform for upload in found] == [platform] * 3
    assert {upload.filename for upload in found} == {"lab.ipynb", "моя работа (1).IPYNB"}


FORGERIES = [
    "quillmara_48213_9910442_lab",
    "48213_9910442_lab",
    "LATE_48213_1_lab",
    "Mara Quill_48213_assignsubmission_file_lab",
    "Lab 1_48213_attempt_2031-03-09-10-00-00_lab",
    "48213-604211 - Mara Quill - Mar 9, 2031 100 PM - lab",
    "Quill, Mara (48213)",
]


@pytest.mark.parametrize("platform", PLATFORMS)
@given(pieces=st.lists(st.sampled_from([*FORGERIES, "_", " - ", "7"]), min_size=1, max_size=3))
def test_no_file_name_passes_as_another_student(tmp_path_factory, platform, pieces):
    name = "".join(pieces)
    files = {f"{name}.ipynb": b"forged", "z.zip": zipped({f"{name}/{name}.ipynb": b"forged"})}
    path = tmp_path_factory.mktemp("forged") / "class.zip"
    found = gather(download(path, platform, [*CLASS, HandIn("777", "Odo Tern", files)]))
    assert work(found) == WORK | {("777", b"forged")}
    assert not any(upload.late for upload in found)


@pytest.mark.parametrize("name", FORGERIES)
def test_in_a_folder_the_subfolder_outranks_any_file_name(tmp_path, name):
    assert work(gather(as_folder(tmp_path, {f"odo/{name}.ipynb": b"x"}))) == {("odo", b"x")}


@pytest.mark.parametrize(
    ("path", "student", "name", "late", "feedback"),
    [
        ("quillmara_LATE_48213_99_a.py", "48213", "quillmara", True, "quillmara_LATE_48213_99_"),
        ("de_tern2_48213_99_a.ipynb-1.txt", "48213", "de_tern2", False, "de_tern2_48213_99_"),
        ("LATE_anon_k3Tq9_99_a.py", "k3Tq9", "", True, "LATE_anon_k3Tq9_99_"),
        ("quillmara_48213_text.html", "48213", "quillmara", False, "quillmara_48213_"),
        ("M Q_7_assignsubmission_file_/s/a.py", "7", "M Q", False, "M Q_7_assignsubmission_file/"),
        ("M Q_7_assignsubmission_file_a.py", "7", "M Q", False, "M Q_7_assignsubmission_file/"),
        ("All_assignsubmission_file/a.py", "All", "All", False, "All_assignsubmission_file/"),
        ("5-6 - Q - 4 Mar 2031 907 - a.py", "5", "Q", False, "5-6 - Q - 4 Mar 2031 907 - "),
        ("5-6 - Q - 4 mars 2031 907/a.py", "5", "Q", False, "5-6 - Q - 4 mars 2031 907/"),
        ("Lab 1_55/Quill_Mara (mq)/a.py", "mq", "Quill, Mara", False, "Quill_Mara (mq)/"),
    ],
)
def test_other_forms_are_read_and_answered_in_kind(tmp_path, path, student, name, late, feedback):
    [upload] = gather(as_zip(tmp_path, {path: ""}))
    assert (upload.student, upload.name, upload.late) == (student, name, late)
    assert feedback_path(upload.platform, upload.origin, student) == feedback + "feedback.html"


@given(st.sets(st.text("a./\\%2EF:\n", min_size=1, max_size=4), min_size=2))
def test_plain_feedback_names_are_distinct_and_stay_in_the_zip(students):
    paths = {feedback_path("folder", "", student) for student in students}
    assert len(paths) == len(students)
    assert not any(path.startswith(".") or set(path) & set("/\\:\n") for path in paths)


@pytest.mark.parametrize("platform", ["blackboard", "brightspace"])
def test_attempts_are_ordered_by_time_in_the_courses_zone(tmp_path, platform):
    times = {b"noon": datetime(2031, 7, 1, 12, 5), b"night": datetime(2031, 7, 1, 0, 30)}
    tries = [HandIn("7", "Odo Tern", {"a.py": data}, time) for data, time in times.items()]
    found = sorted(gather(download(tmp_path / "c.zip", platform, tries)), key=lambda u: u.submitted)
    assert [(upload.read(), upload.submitted) for upload in found] == [
        (b"night", datetime(2031, 6, 30, 22, 30, tzinfo=UTC)),
        (b"noon", datetime(2031, 7, 1, 10, 5, tzinfo=UTC)),
    ]


def test_the_files_of_one_canvas_download_are_one_attempt(tmp_path):
    files = {"q_7_999_final.ipynb": "", "q_7_1000_draft.ipynb": "", "t_8_998_a.ipynb": ""}
    found = gather(as_zip(tmp_path, files))
    assert [(u.student, u.file_id) for u in found] == [("7", 1000), ("7", 1000), ("8", 998)]


OTHERS = ["quillmara_48213_9910442_a.py", "ternodo_48214_9910443_a.py"]


@pytest.mark.parametrize(
    ("prefix", "filename", "others", "name", "in_doubt"),
    [
        ("team_1_512_9910500_", "a.py", [], "team_1", True),
        ("team_1_512_9910500_", "5_control.py", OTHERS, "team_1", True),
        ("lab_2_team_11_512_9910500_", "a.py", OTHERS, "lab_2_team_11", True),
        ("team_1_2_512_9910500_", "a.py", OTHERS, "team_1_2", True),
        ("team_101_512_9910500_", "a.py", OTHERS, "team_101", True),
        ("team_101_512_9910500_", "a.py", ["team_102_513_9910501_a.py"], "team_101", True),
        ("team_101_512_9910500_", "a.py", [], "team_101", True),
        ("team_1_LATE_512_9910500_", "a.py", [], "team_1", False),
        ("voleuna_512_9910500_", "20310042_a.py", [], "voleuna", False),
        ("voleuna_512_9910500_", "20310042_a.py", OTHERS, "voleuna", False),
    ],
)
def test_a_canvas_name_may_end_in_a_number(tmp_path, prefix, filename, others, name, in_doubt):
    found = gather(as_zip(tmp_path, {prefix + filename: "own"} | dict.fromkeys(others, "")))
    [upload] = [upload for upload in found if upload.read() == b"own"]
    assert (upload.student, upload.name, upload.filename) == ("512", name, filename)
    assert bool(identity_doubts([upload])) == in_doubt
    assert feedback_path("canvas", upload.origin, "512").startswith(prefix)


def test_a_canvas_name_that_stays_unclear_is_a_doubt(tmp_path):
    assert identity_doubts(gather(as_zip(tmp_path, {"team_1_48213_99_a.py": ""})))


def test_one_stem_in_two_folders_is_a_doubt_but_not_within_one(tmp_path):
    root = as_folder(tmp_path, {"a/lee.ipynb": "1", "a/lee.py": "2", "b/lee.ipynb": "3"})
    assert not identity_doubts(gather(root / "a"))
    assert not identity_doubts(gather(root / "a/lee.ipynb", root / "a/lee.py"))
    for paths in (["a", "b"], ["a/lee.ipynb", "b/lee.ipynb"]):
        [doubt] = identity_doubts(gather(*(root / path for path in paths)))
        assert str(root / "a" / "lee") in doubt and str(root / "b" / "lee") in doubt


def helpers_of(upload):
    return {path: read() for path, read in upload.helpers().items()}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_an_upload_carries_its_own_students_other_files(tmp_path, platform):
    inner = {"lib/util.py": b"u", "hw.ipynb": b"own", "mfrl_utils/exact.py": b""}
    own = {"a.zip": zipped(inner), "helpers.py": b"h", "table.npy": b"t"}
    found = gather(download(tmp_path / "c.zip", platform, [*CLASS, HandIn("777", "O T", own)]))
    [upload] = [upload for upload in found if upload.filename == "hw.ipynb"]
    helpers = {path: data for path, data in helpers_of(upload).items() if ".txt" not in path}
    assert helpers == {"helpers.py": b"h", "table.npy": b"t", "lib/util.py": b"u"}


def test_a_helper_counts_from_the_attempt_that_brought_it(tmp_path):
    days = {1: {"h.py": b"1", "g.py": b"1"}, 2: {"h.py": b"2", "a.ipynb": b""}, 3: {"h.py": b"3"}}
    tries = [HandIn("7", "O T", files, datetime(2031, 3, day)) for day, files in days.items()]
    found = gather(download(tmp_path / "c.zip", "brightspace", tries))
    [upload] = [upload for upload in found if upload.filename == "a.ipynb"]
    assert helpers_of(upload) == {"h.py": b"2", "g.py": b"1"}


def test_a_known_students_folder_is_never_read_as_a_download(tmp_path):
    root = as_folder(
        tmp_path, {OTHERS[0]: "a", OTHERS[1]: "b", "timestamp.txt": "2031-03-04 21:07"}
    )
    found = collect_student(root, "una", OSLO)
    assert work(found) == {("una", b"a"), ("una", b"b")}
    assert found[0].submitted == datetime(2031, 3, 4, 21, 7, tzinfo=UTC)
    assert collect_student(root / "none", "una", OSLO) == []


@pytest.mark.parametrize("receipts", [True, False])
def test_blackboard_titles_and_user_names_may_hold_underscores(tmp_path, receipts):
    logins = ["s_1", "s_2"] if receipts else ["m_quill", "j_quill"]
    files = contents("blackboard", [HandIn(s, "Odo Tern", {"a.py": s}) for s in logins])
    files = {
        name.replace("Lab 1", "lab_1_2"): data
        for name, data in files.items()
        if receipts or name.endswith(".py")
    }
    assert work(gather(as_zip(tmp_path, files))) == {(s, s.encode()) for s in logins}


@pytest.mark.parametrize(
    "folders",
    [
        [f"604211-{user} - Mara Quill - Mar 4, 2031 907 PM" for user in (51877, 51878)],
        ["Quill, Mara (late)", "Tern, Odo (late)"],
        ["Quill, Mara", "Quill, Mara (1)", "Tern, Odo (1)"],
    ],
)
def test_students_stay_apart_where_a_path_has_no_reliable_id(tmp_path, folders):
    found = gather(as_zip(tmp_path, {f"{folder}/a.py": "" for folder in folders}))
    assert len({upload.student for upload in found}) == len(folders)


def test_two_files_at_one_path_are_left_to_a_person(tmp_path):
    files = {zipfile.ZipInfo("Mara Quill/a.py"): "1", zipfile.ZipInfo("Mara Quill/a.py"): "2"}
    with pytest.warns(UserWarning, match="Duplicate"):
        path = as_zip(tmp_path, files)
    assert ["2 times" in upload.problem for upload in gather(path)] == [True, True]


@pytest.mark.parametrize(
    ("store", "wrapper"), [(as_folder, ""), (as_zip, ""), (as_zip, "Homework 1/")]
)
def test_the_student_is_the_subfolder_or_the_stem(tmp_path, store, wrapper):
    files = {
        "mara/deep/lab.ipynb.json": "a",
        "odo.tern.ipynb.txt": "b",
        "ivo.ZIP": zipped({"hw\\lab.ipynb": "c"}),
        "una.pdf": "",
        "roster.csv": "",
        "README.md": "",
    }
    found = gather(store(tmp_path, {wrapper + name: data for name, data in files.items()}))
    assert work(found) == {("mara", b"a"), ("odo.tern", b"b"), ("ivo", b"c")}
    assert [upload.student for upload in found if upload.problem] == ["una"]


def test_a_file_given_twice_is_one_upload(tmp_path):
    path = as_folder(tmp_path, {"mara.ipynb": "a"}) / "mara.ipynb"
    assert [(upload.student, upload.read()) for upload in gather(path, path)] == [("mara", b"a")]


def test_a_hand_out_that_comes_back_belongs_to_the_zips_name(tmp_path):
    files = {"hw/01_monte_carlo.ipynb": "a", "hw/mfrl_utils/__init__.py": ""}
    assert work(gather(as_zip(tmp_path, files, "mara.zip"))) == {("mara", b"a")}


def test_a_download_left_in_a_folder_does_not_become_one_student(tmp_path):
    [upload] = gather(as_folder(tmp_path, {"all.zip": zipped(contents("moodle", CLASS))}))
    assert "give its own path" in upload.problem


@pytest.mark.parametrize("store", [as_zip, as_folder])
@pytest.mark.parametrize(
    ("stamp", "hour"), [("UTC", 2), ("", 2), ("CEST", 0), ("CET", 1), ("+01", 1), ("IST", None)]
)
def test_nbgrader_timestamps_are_read_with_their_zone(tmp_path, store, stamp, hour):
    files = {"mara/ps1/a.ipynb": "", "mara/ps1/timestamp.txt": f"2031-10-26 02:30:00.000 {stamp}\n"}
    [upload] = gather(store(tmp_path, files))
    assert upload.student == "mara"
    assert (upload.submitted and upload.submitted.astimezone(UTC).hour) == hour


@pytest.mark.parametrize("store", [as_zip, as_folder])
def test_tools_files_are_skipped_and_nobody_vanishes(tmp_path, store):
    clutter = [
        *("__MACOSX/a.py", "._a.ipynb", ".ipynb_checkpoints/a.ipynb", "mfrl_utils/exact.py"),
        *("rl/pyvenv.cfg", "rl/bin/activate_this.py", "rl/lib/python3/site-packages/six.py"),
    ]
    files = {f"{student}/{name}": "junk" for name in clutter for student in ("mara", "odo")}
    files |= {"mara/rl/lab.ipynb": "a", "una/mfrl_utils/exact.py": "junk"}
    found = gather(store(tmp_path, files))
    assert work(found) == {("mara", b"a")}
    assert [upload.student for upload in found if upload.problem] == ["odo", "una"]


def test_names_are_composed_and_need_no_utf8_flag(tmp_path):
    data = zipped({unicodedata.normalize("NFD", "Maë 샴뎌") + "/a.py": ""})
    (tmp_path / "c.zip").write_bytes(with_flag(data, lambda flags: flags & ~0x800))
    assert gather(tmp_path / "c.zip")[0].student == "Maë 샴뎌"


LINK = zipfile.ZipInfo("a.ipynb")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16
STORED = zipped({"a.ipynb": "content"}, zipfile.ZIP_STORED)
BAD = {
    "essay.pdf": {"essay.pdf": ""},
    "a.zip is damaged": {"a.zip": STORED[:40]},
    "a.ipynb is damaged": {"a.zip": STORED.replace(b"content", b"CONTENT")},
    "encrypted": {"a.zip": with_flag(STORED, lambda flags: flags | 1)},
    "symbolic link": {"a.zip": zipped({LINK: "b.ipynb"})},
    "unsafe path": {"a.zip": zipped({"../a.ipynb": ""})},
    "Deflate": {"a.zip": zipped({"a.ipynb": ""}, zipfile.ZIP_BZIP2)},
    "nested": {"a.zip": zipped({"b.zip": zipped({"c.zip": STORED})})},
    "500 files": {"a.zip": zipped({f"{n}.py": "" for n in range(501)})},
    "larger than": {"a.ipynb": bytes(2001)},
}


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("cause", BAD)
def test_one_bad_submission_is_named_and_stops_nobody(tmp_path, monkeypatch, platform, cause):
    monkeypatch.setattr(uploads, "MAX_FILE_BYTES", 2000)
    hand_ins = [*CLASS, HandIn("777", "Odo Tern", BAD[cause])]
    found = gather(download(tmp_path / "c.zip", platform, hand_ins))
    assert work(found) == WORK
    [bad] = filter(problem, found)
    assert bad.student == "777"
    assert cause in problem(bad)


@given(damage=st.dictionaries(st.integers(0, 200), st.integers(0, 255), min_size=1, max_size=4))
def test_no_damage_to_a_students_zip_stops_the_class(tmp_path_factory, damage):
    data = bytearray(zipped({"é.ipynb": "content" * 9}))
    for position, value in damage.items():
        data[position % len(data)] = value
    files = {"odo.zip": bytes(data), "mara.py": "a"}
    found = gather(as_folder(tmp_path_factory.mktemp("damage"), files))
    assert {upload.student for upload in found} == {"mara", "odo"}
    assert ("mara", b"a") in work(found)


def test_links_and_pipes_in_a_folder_are_not_opened(tmp_path):
    root = as_folder(tmp_path, {"mara/a.py": "a"})
    (root / "odo.py").symlink_to(root / "mara/a.py")
    (root / "una").symlink_to(root / "mara")
    os.mkfifo(root / "ivo.py")
    found = gather(root)
    assert work(found) == {("mara", b"a")}
    assert [u.student for u in found if "link" in (u.problem or "")] == ["ivo", "odo", "una"]


@pytest.mark.parametrize("name", ["../a.py", "/a.py", "C:\\a.py", "a\\..\\..\\b.py", "a" * 1001])
def test_a_download_with_an_unsafe_path_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="unsafe path"):
        gather(as_zip(tmp_path, {"mara.py": "", name: ""}))


@pytest.mark.parametrize("limit", ["MAX_DOWNLOAD_BYTES", "MAX_DOWNLOAD_ENTRIES"])
def test_a_download_past_a_limit_is_refused_unread(tmp_path, monkeypatch, limit):
    path = download(tmp_path / "c.zip", "canvas", CLASS)
    monkeypatch.setattr(listing, limit, 2)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(UserError, match="more than"):
        gather(path)


def test_missing_empty_and_broken_paths_are_named(tmp_path):
    with pytest.raises(UserError, match="no submissions"):
        gather(tmp_path)
    with pytest.raises(UserError, match="does not exist"):
        gather(tmp_path / "c.zip")
    (tmp_path / "c.zip").write_text("<html>Please log in</html>")
    with pytest.raises(UserError, match=r"c\.zip is damaged"):
        gather(tmp_path / "c.zip")


def test_memory_holds_a_few_files_and_not_the_class(tmp_path):
    inner = zipped({"a.ipynb": bytes(2**18)}, zipfile.ZIP_STORED)
    hand_ins = [HandIn(str(n), "Odo Tern", {"a.zip": inner}) for n in range(1, 101)]
    path = download(tmp_path / "c.zip", "canvas", hand_ins)
    tracemalloc.start()
    total = sum(len(upload.read()) for upload in gather(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 100 * 2**18
    assert peak < total / 10
