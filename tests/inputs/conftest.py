from itertools import takewhile

import openpyxl
import pytest

from simkit.clock import Clock


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return workbook


@pytest.fixture
def blocks():
    def blocks(schedule, start=None, until=24, unit="h"):
        """The blocks that are not 0, as (start, end, value)."""
        timetable = schedule.timetable(Clock(unit, start))
        return [block for block in takewhile(lambda block: block[0] < until, timetable.blocks()) if block[2]]

    return blocks
