import datetime as dt
import os
import random
import runpy

import pytest

import simkit as sk

CLEAN = "time,rate\n07:00,2.5\n08:00,1400\n09:00,1\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";").replace("1400", "1.400,0").replace("2.5", "2,5"),
        CLEAN.replace("1400", '"1,400"'),
        CLEAN.replace("1400", "1\u00a0400"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,\n  \n"),
        CLEAN.replace(",", " , "),
        CLEAN.upper(),
        "Arrivals 2024\n" + CLEAN,
        "Arrivals, north gate\n\n" + CLEAN,
        "Site,North\nExported,2024-03-01\n\n" + CLEAN,
        "Week,2024-03-04,2024-03-10\n" + CLEAN,
        CLEAN.replace("rate\n", "rate\nhh:mm,(per hour)\n"),
        CLEAN.replace("rate", "2024"),
        CLEAN.removeprefix("time,rate\n"),
        ",time,rate\n0,07:00,2.5\n1,08:00,1400\n2,09:00,1\n",
        "rate,note,time\n1,,09:00\n2.5,rain,07:00\n1400,,08:00",
    ],
)
def test_files_as_people_save_them(write, blocks, text):
    assert blocks(sk.read_schedule(write(text))) == [(7, 8, 2.5), (8, 9, 1400), (9, 10, 1)]


@pytest.mark.parametrize("seed", range(150))
def test_a_table_in_random_ordinary_forms_reads_back(write, workbook, blocks, seed):
    pick = random.Random(seed)
    step, first, size = pick.choice([15, 30, 60]), pick.randrange(0, 12 * 60, 60), pick.randint(3, 12)
    expected = [
        (first + i * step, first + (i + 1) * step, pick.randint(1, 9999) / pick.choice([1, 4])) for i in range(size)
    ]
    separator = pick.choice([",", ";", "\t", "xlsx"])
    form = pick.choice(
        ["%H:%M", "%I:%M %p", "%H%M - ", "%I:%M%p-", "%a %H:%M", "%Y-%m-%d %H:%M", "%d/%m/%Y|%H:%M", "cell"]
    )

    def when(start, end):
        start, end = (dt.datetime(2024, 3, 18) + dt.timedelta(minutes=each) for each in (start, end))
        if form == "cell":
            return [start.time()]
        return (start.strftime(form) + (end.strftime(form.strip("- ")) if "-" in form[-2:] else "")).split("|")

    mark = pick.choice(".,") if separator in ";\t" else "."
    rows = [
        [*when(a, b), value if separator == "xlsx" else f"{value:g}".replace(".", mark)] for a, b, value in expected
    ]
    pick.shuffle(rows)
    case = pick.choice([str.lower, str.upper, str.title])
    rows.insert(0, [case(name) for name in ["date", "time", "cars"][-len(rows[0]) :]])
    if pick.random() < 0.5:
        rows = [row[::-1] for row in rows]
    for _ in range(pick.randrange(3)):
        rows.insert(pick.randrange(len(rows)), [])
    rows = pick.choice([[], [["Cars at gate 2"]], [["Cars, by period; March"], []]]) + rows
    if separator == "xlsx":
        path = workbook(Sheet=rows)
    else:
        lines = [(separator + pick.choice(["", " "])).join(map(str, row)) for row in rows]
        path = write(pick.choice(["\n", "\r\n", "\r"]).join(lines), encoding=pick.choice(["utf-8", "utf-8-sig"]))
    assert blocks(sk.read_schedule(path), "2024-03-18", 1440, "min") == expected


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
def test_other_encodings_must_be_named(write, encoding):
    path = write(CLEAN.replace("rate", "Stra\u00dfe"), encoding=encoding)
    with pytest.raises(sk.InputError, match=r"not UTF-8.*encoding="):
        sk.read_schedule(path)
    assert sk.read_schedule(path, value="stra\u00dfe", encoding=encoding) == sk.read_schedule(write(CLEAN, "clean.csv"))


def test_a_note_far_down_in_a_column_with_no_name(write):
    log = sk.read_arrivals(write("time,n\n" + "1,2\n" * 5000 + "2,3,,rain\n"), "time")
    assert log.iloc[-1].tolist() == [2, 3, "rain"]


def test_unicode_text_needs_no_option(write):
    path = write(CLEAN.replace(",", "\t"), "table.txt", "utf-16")
    assert sk.read_schedule(path) == sk.read_schedule(write(CLEAN))


def test_workbooks(write, workbook, blocks):
    path = workbook(A=[["time", "n"], [1, 5], [2, 6]], B=[[], ["time", "n"], [1, 7], [2, "#DIV/0!"]])
    with pytest.raises(sk.InputError, match=r"\['A', 'B'\].*sheet="):
        sk.read_schedule(path)
    assert blocks(sk.read_schedule(path, sheet="a")) == [(1, 2, 5), (2, 3, 6)]
    with pytest.raises(sk.InputError, match="row 4"):
        sk.read_schedule(path, sheet="B")
    with pytest.raises(sk.InputError, match="not a readable xlsx"):
        sk.read_schedule(write(CLEAN, "fake.xlsx"))


@pytest.mark.parametrize(
    "options",
    [
        {"gaps": "fill"},
        {"decimal": ";"},
        {"skip_rows": 3},
        {"unit": "year"},
        {"encoding": "x"},
        {"value": "n"},
        {"shet": 1},
    ],
)
def test_bad_options_are_named(write, options):
    with pytest.raises(sk.InputError, match=f"{next(iter(options))}="):
        sk.read_schedule(write(CLEAN), **options)


def test_data_is_found_beside_the_file_that_names_it(tmp_path, write, monkeypatch):
    (tmp_path / "models").mkdir()
    model = write("import simkit as sk\ndef build(): return sk.read_schedule('rates.csv')", "models/model.py")
    build, expected = runpy.run_path(str(model))["build"], sk.read_schedule(write(CLEAN))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sk.InputError, match=r"no such file.*models"):
        build()
    beside = write(CLEAN, "models/rates.csv")
    assert build() == expected
    other = sk.read_schedule(write(CLEAN + "10:00,3\n", "rates.csv"))
    assert build() == expected != other
    beside.unlink()
    assert build() == other


def test_an_edit_is_seen_even_where_the_size_and_the_time_of_the_file_stay_the_same(write):
    path = write("time,cars\n07:00,1\n08:00,2\n")
    before, stat = sk.read_schedule(path), path.stat()
    assert sk.read_schedule(path) is before
    path.write_text("time,cars\n07:00,1\n08:00,5\n")
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert sk.read_schedule(path) == sk.Schedule.periods(["07:00", "08:00"], ["08:00", "09:00"], [1, 5])


def test_one_file_is_read_anew_for_other_arguments(write):
    path = write("minute,cars,vans\n0,1,4\n30,2,5\n60,3,6\n")
    assert sk.read_schedule(path, value="cars").parts() == (1, 2, 3, 0)
    assert sk.read_schedule(path, value="vans").parts() == (4, 5, 6, 0)
    skipped = [4]
    assert sk.read_schedule(path, value="vans", skip_rows=skipped).parts() == (4, 5, 0)
    skipped[0] = 2
    assert sk.read_schedule(path, value="vans", skip_rows=skipped).parts() == (0, 5, 6)
    assert sk.read_schedule(path, value="vans", repeat=True).repeat is True
    assert sk.read_schedule(path, value="vans", repeat=1).repeat is not True
    with pytest.raises(sk.InputError, match="names no column"):
        sk.read_schedule(path, value=["cars", "vans"])
