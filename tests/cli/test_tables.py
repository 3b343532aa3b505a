"""A table as people save it gives the clean table's numbers, or a message naming line and cause."""

from pathlib import Path

import numpy as np
import pytest
from command_line import refusal, run

CLEAN = "time,volts\n0,1.5\n1,-2.25\n2,300\n"
VOLTS = [1.5, -2.25, 300]


def column_of(text, *arguments):
    """The numbers that the command read, recovered from their spectrum."""
    Path("t.csv").write_bytes(text.encode())
    run("fft", "t.csv", *arguments, "-o", "y.npy")
    return np.fft.ifft(np.load("y.npy"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n,\n\n"),
        CLEAN.upper(),
        CLEAN.replace("-", "\u2212").replace("300", "+3E2"),
        CLEAN.replace("volts", "volts\ns,"),
        "sep=,\n" + CLEAN,
        "Run 7, bench 2\nExported,2024\n\n" + CLEAN,
        "Run 7,\n" + CLEAN + "# end\n",
        "# " + CLEAN,
        CLEAN.replace("volts", "volts\ns,V"),
        '"the ""time"",\nin s","volts"\n"0","1,5"\n"1","-2,25"\n"2","300"\n',
        "day,volts,note\n2024-01-01,1.5\n2024-01-02,-2.25,odd\n2024-01-03,300,\n",
    ],
)
@pytest.mark.parametrize("column", ["volts", "2"])
def test_ways_of_saving_one_table(text, column):
    assert column_of(text, "--column", column) == pytest.approx(VOLTS)


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("1.5\n-2.25\n300\n", []),
        ("A title\n\nvolts\n1.5\n-2.25\n300\n", []),
        ("name,volts\na,1.5\nb,-2.25\nc,300\n", []),
        (",0\n0,1.5\n1,-2.25\n2,300\n", ["--column", "2"]),
        ("volts\n1,5\n-2,25\n300\n", ["--decimal", "comma"]),
        ("a;b\n1,500;0\n-2,250;0\n300,000;0\n", ["--column", "a", "--decimal", "comma"]),
    ],
)
def test_other_layouts(text, arguments):
    assert column_of(text, *arguments) == pytest.approx(VOLTS)


def test_two_columns_make_complex_numbers():
    assert column_of(CLEAN, "-c", "volts", "--imag-column", "time") == pytest.approx(
        VOLTS + 1j * np.arange(3)
    )


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("", "1", "found no rows of numbers"),
        ("time,volts\n", "1", "found no rows of numbers"),
        (CLEAN, None, "has 2 columns of numbers, 'time', 'volts'"),
        (CLEAN, "amps", "has no column 'amps'; expected 1 to 2, or one of 'time', 'volts'"),
        (CLEAN, "0", "has no column '0'"),
        (CLEAN.replace("time", "volts"), "volts", "columns 1 and 2 are both called 'volts'"),
        (CLEAN.replace("1.5", ""), "volts", "line 2: 'volts' is empty"),
        (CLEAN.replace("1.5", "oops"), "2", "line 2: 'volts' is 'oops'"),
        (CLEAN.replace("-2.25", "nan"), "volts", "line 3: 'volts' is 'nan'; expected a finite number"),
        (CLEAN.replace("300", '"1,300.5"'), "volts", "line 4: 'volts' is '1,300.5'"),
        (CLEAN.replace("-2.25", "-2,25"), "volts", "line 3: found 3 cells; expected 2"),
        (CLEAN.replace("300", '"300'), "volts", "line 4: a quote opens and is never closed"),
        (CLEAN + "Total,299.25\n", "volts", "line 5: 'Total' is a summary"),
        ("volts\n1.5\n\n2.5\n", "1", "line 3: is blank"),
        ("volts\nabout 1.5\n2.5\n", "1", "line 2: 'volts' is 'about 1.5'"),
        ("volts\n#N/A\n1.5\n2.5\n", "1", "line 2: 'volts' is '#N/A'"),
        ("volts\n1,5\n-2,25\n", "1", "line 2: '1,5' may be two numbers, or one with a decimal comma"),
        ("a;b\n1.234;1\n5;2\n", "a", "line 2: '1.234' may have a decimal mark or a mark of thousands"),
        ("a;b\n0,5;1\n1.234;2\n", "a", "line 3: 'a' is '1.234'"),
        (CLEAN.encode("utf-16"), "1", "UTF-16; expected UTF-8"),
    ],
)
def test_refusals(text, column, message):
    Path("t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    assert message in refusal("fft", "t.csv", *(["--column", column] if column else []))
