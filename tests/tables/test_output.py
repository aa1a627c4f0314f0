import csv
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turkseq.base.errors import InputError
from turkseq.tables.output import replacing, write_table
from turkseq.tables.table import read_table

FORMULAS = ["=1+1", "+1+1", "-2+3", "@SUM(A1)", "=A1", "-cmd|' /C calc'!A0", '=HYPERLINK("http://x")', "'=1"]
PLAIN = ["-1", "+1", "-0.5", "-1e+5", "-", "++", "-dQw4_9", "@name", "007", "it's", "'tis", 'a,"b";\nc']


def test_what_is_missing_is_an_empty_cell():
    write_table(Path("r.csv"), {"task": ["a", "b"], "p": np.array([0.25, np.nan]), "x": [1, None]})
    assert Path("r.csv").read_text() == "task,p,x\na,0.25,1\nb,,\n"


def test_only_cells_that_a_spreadsheet_would_run_are_guarded():
    write_table(Path("t.csv"), {"=name": FORMULAS + PLAIN})
    with Path("t.csv").open(newline="") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == ["'=name", *(f"'{formula}" for formula in FORMULAS), *PLAIN]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "xlsx", "parquet"])
def test_text_survives_a_round_trip(suffix):
    cells = FORMULAS + PLAIN
    write_table(Path(f"t.{suffix}"), {"n": np.arange(len(cells)), "text": cells})
    table = read_table(Path(f"t.{suffix}"))
    assert table.texts("text") == cells
    assert table.texts("n") == list(map(str, range(len(cells))))


@given(st.lists(st.text("'=+-@a1(,\" \n", min_size=1, max_size=6).map(str.strip), min_size=1, max_size=10))
def test_guarding_is_undone_exactly(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "guarded.csv"
    write_table(path, {"id": np.arange(len(cells)), "text": cells})
    assert read_table(path, ["id"]).texts("text") == cells


def test_a_workbook_holds_no_formula_or_link():
    write_table(Path("t.xlsx"), {"text": [*FORMULAS, "{=1}", "http://example.org"]})
    sheet = zipfile.ZipFile("t.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"<hyperlink" not in sheet


def test_text_too_long_for_a_workbook_is_refused_and_not_cut():
    with pytest.raises(InputError, match="more text than fits"):
        write_table(Path("t.xlsx"), {"text": ["x" * 40_000]})
    assert list(Path().iterdir()) == []


def test_a_failed_write_leaves_the_old_file_and_a_good_one_keeps_its_mode():
    path = Path("t.csv")
    path.write_text("old")
    path.chmod(0o600)

    def interrupted():
        with replacing(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (path.read_text(), list(Path().iterdir())) == ("old", [path])
    write_table(path, {"a": ["new"]})
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("a\nnew\n", 0o600)


def test_an_input_is_not_overwritten_under_another_name():
    Path("votes.csv").write_text("mine")
    Path("link.csv").symlink_to("votes.csv")
    with pytest.raises(InputError, match="one of this command's inputs"):
        write_table(Path("link.csv"), {"a": ["x"]}, inputs=[None, Path("votes.csv")])
    assert Path("votes.csv").read_text() == "mine"


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_table(Path("pipe"), {"a": ["x"]})
    assert os.read(reader, 100) == b"a\nx\n"
    os.close(reader)


def test_control_codes_do_not_reach_a_terminal():
    screen, terminal = os.openpty()
    write_table(Path(os.ttyname(terminal)), {"a": ["\x1b[2Jx"]})
    shown = b""
    while b"x" not in shown:
        shown += os.read(screen, 100)
    assert "\ufffd[2Jx" in shown.decode()
    os.close(screen)
    os.close(terminal)
