"""What may be replaced unasked, and who may read what is saved."""

import errno
import os
import shutil
import stat
import zipfile
from datetime import datetime
from pathlib import Path

import docx
import openpyxl
import pytest

from agent_ama.outputs import exports
from agent_ama.outputs.reports.seal import condition_of

OLD = Path(__file__).with_name("reports_of_0_3_0")
OLD_DAY = datetime(2027, 1, 2, 12).timestamp()
TOTAL = "/sql SELECT SUM(Freight) FROM Orders"
posix_only = pytest.mark.skipif(os.name == "nt", reason="modes and groups")


def in_text(old, new):
    def edit(path):
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), "utf-8")

    return edit


def in_word(path):
    document = docx.Document(path)
    document.paragraphs[-1].runs[0].text += " -- mine"
    document.save(path)


def in_excel(path):
    book = openpyxl.load_workbook(path)
    book.active["K1"] = "mine"
    book.save(path)


def in_the_zip(path):
    with zipfile.ZipFile(path, "a") as package:
        package.writestr(zipfile.ZipInfo("mine.xml", (2030, 1, 1, 0, 0, 0)), "<a/>")


EDITS = {
    "html": [
        in_text("The total", "Our total"),
        in_text("</section>", "<p>Mine</p></section>"),
        in_text("</section>", '<p class="body">Mine</p>\n</section>'),
        in_text("</html>", "</html>\nMine"),
        in_text("3rem", "4rem"),
        in_text("<h1>", "<h1>Our "),
    ],
    "docx": [in_word, in_the_zip],
    "xlsx": [in_excel, in_the_zip],
}


def old_report(suffix):
    os.utime(path := Path(shutil.copy(OLD / f"r.{suffix}", ".")), (OLD_DAY, OLD_DAY))
    return path


@pytest.mark.parametrize("suffix", EDITS)
def test_a_routine_replaces_only_an_untouched_report(piped, suffix):
    piped(TOTAL, "/routine w")
    path, flags = old_report(suffix), ["--routine", "w", "--report", f"r.{suffix}"]
    for _ in ("over the last release's", "over its own"):
        assert piped(flags=flags).status == 0
    assert path.read_bytes() != (OLD / path.name).read_bytes()
    for original in (path.read_bytes(), (OLD / path.name).read_bytes()):
        for edit in EDITS[suffix]:
            path.write_bytes(original)
            edit(path)
            os.utime(path, (OLD_DAY, OLD_DAY))
            assert condition_of(path) == "edited"
    edited = path.read_bytes()
    done = piped(flags=flags)
    assert done.status == 2 and "edited" in done.stderr and "Rename it" in done.stderr
    assert "The routine w ran" not in done.stderr and path.read_bytes() == edited
    path.write_text("<p>My own</p>")
    done = piped(flags=flags)
    assert done.status == 2 and "not a report that Agent-AMA wrote" in done.stderr
    assert path.read_text() == "<p>My own</p>"


def test_an_old_page_that_was_saved_days_later_counts_as_edited():
    path = old_report("html")
    assert condition_of(path) == "untouched"
    os.utime(path, (OLD_DAY + 3 * 86_400,) * 2)
    assert condition_of(path) == "edited"


@posix_only
def test_a_saved_file_keeps_its_mode_and_a_new_one_takes_its_folders_group(piped):
    groups = {54321} if os.getuid() == 0 else set(os.getgroups())
    group = max(groups - {os.getgid()}, default=os.getgid())
    (team := Path("team")).mkdir()
    os.chown(team, -1, group)
    team.chmod(0o2775)
    piped(TOTAL, "/routine w", "/report team/r.html", "/export team/t.csv", "/report r.html")
    assert [path.stat().st_gid for path in team.iterdir()] == [group, group]
    os.chown("r.html", -1, group)
    os.chmod("r.html", 0o640)
    assert piped(flags=["--routine", "w", "--report", "r.html"]).status == 0
    assert (stat.S_IMODE(os.stat("r.html").st_mode), os.stat("r.html").st_gid) == (0o640, group)


def test_advice_fits_the_cause_and_the_disk(piped, monkeypatch):
    def fail(number):
        def raising(*_):
            raise OSError(number, os.strerror(number))

        return raising

    monkeypatch.setitem(exports.WRITERS, ".md", fail(errno.ENOSPC))
    said = piped(TOTAL, "/export t.md").stderr
    assert os.environ["AMA_HOME"] in said and "choose another folder" not in said
    monkeypatch.setattr(Path, "replace", fail(errno.EACCES))
    said = piped(TOTAL, "/export t.csv").stderr
    assert "open in Excel" in said and "Free some space" not in said
    assert os.listdir() == ["shop.db"]


def test_the_first_day_of_1900_is_not_lost_in_excel(piped):
    days = "SELECT '1900-01-01' AS a, '1900-01-01 08:30:00' AS b, '1900-03-01' AS c"
    piped(f"/sql {days} FROM Orders", "/export t.xlsx", "/report r.xlsx")
    row = ("1900-01-01", "1900-01-01 08:30:00", datetime(1900, 3, 1))
    for name in ("t.xlsx", "r.xlsx"):
        assert row in [one[:3] for sheet in openpyxl.load_workbook(name) for one in sheet.values]
