import csv
import math
from pathlib import Path

import numpy as np
import pytest
from command_line import refusal, run, table

KEPLER = "x - e*sin(x) - M"


def roots(*arguments):
    return [float(line) for line in run("root", *arguments).stdout.splitlines()]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["x^2 - 0.5", "--in", 0, 1], math.sqrt(0.5)),
        (["x^2 - 0.5", "--in", 0, 1, "--method", "chandrupatla"], math.sqrt(0.5)),
        (["-x^2+2", "--in", -2, "-.5"], -math.sqrt(2)),
        (["--in", "-1e308", "1e308", "x - 1"], 1),
        (["sin(t)", "--variable", "t", "--in", 1, "4*pi"], math.pi),
        (["-h*x+k", "--in", "-k", "k", "--param", "k=1/4", "--param", "h=2"], 0.125),
    ],
)
def test_one_root_is_printed_to_the_last_bit(arguments, expected):
    (found,) = roots(*arguments)
    assert abs(found - expected) <= math.ulp(expected)


def test_single_precision_prints_its_own_digits():
    assert run("root", "x - 0.1", "--in", 0, 1, "--precision", "single").stdout == "0.1\n"


def test_all_lists_roots_and_mentions_poles():
    done = run("root", "tan(x)", "--in", 0, 7, "--all", "-o", "x.csv", "-o", "x.npy")
    assert "2 pole(s)" in table(done.stderr)["note"]
    assert roots("tan(x)", "--in", 0, 7, "--all") == [0, math.pi, 2 * math.pi] == list(np.load("x.npy"))
    assert np.array_equal(np.loadtxt("x.csv", skiprows=1), np.load("x.npy"))


@pytest.mark.parametrize(
    "text",
    ["name,e,M\na,0.5,1\nb,0.25,2.5\n", "\ufeffOrbits\r\n\r\nName;E;m\r\na;0,5;1\r\n\r\nb;0,25;2,5\r\n"],
    ids=["clean", "spreadsheet"],
)
def test_a_table_gives_a_problem_for_each_row(text):
    Path("orbits.csv").write_bytes(text.encode())
    done = run("root", KEPLER, "--in", "M-1", "M+1", "--params", "orbits.csv")
    rows = list(csv.DictReader(done.stdout.splitlines()))
    x = np.array([float(row["x"]) for row in rows])
    np.testing.assert_allclose(x - [0.5, 0.25] * np.sin(x), [1, 2.5], 1e-15)
    assert [row["status"] for row in rows] == ["converged"] * 2
    assert table(done.stderr)["evaluations"] == str(sum(int(row["evaluations"]) for row in rows))
    assert table(done.stderr)["lane utilisation"].endswith("%")


def test_arrays_broadcast_with_a_column_of_another_name():
    Path("t.csv").write_text("mean anomaly,other\n1,0\n2,0\n3,0\n")
    np.save("e.npy", [[0.1], [0.9]])
    column = ["--params", "t.csv", "--column", "M=mean anomaly"]
    run("root", KEPLER, "--in", 0, 7, "--param", "e=e.npy", *column, "-o", "x.npy")
    x = np.load("x.npy")
    np.testing.assert_allclose(x - np.load("e.npy") * np.sin(x), [[1, 2, 3]] * 2, 1e-15)


def test_a_row_with_no_root_is_named_and_the_others_are_kept():
    Path("k.csv").write_text("# squares\nk\n4\n-1\n9\n")
    done = run("root", "x^2 - k", "--in", 0, 5, "--params", "k.csv", "-o", "x.csv", "-q", status=1)
    assert "1 of 3 problems have no root; for the first, on line 4" in done.stderr
    np.testing.assert_allclose(
        np.loadtxt("x.csv", delimiter=",", skiprows=1, usecols=0), [2, np.nan, 3], 1e-15
    )
    assert "nan,no_sign_change,2" in Path("x.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["tan(x)", "--in", 1, 2], 1, "pole"),
        (["tan(x)", "--in", 1, 2, "--xtol", 1e-6], 1, "pole"),
        (["x^2 + 1", "--in", -1, 2, "-o", "x.csv"], 1, "no sign change"),
        (["-x +* 2", "--in", 0, 1], 1, "\n  -x +* 2\n      ^\n"),
        (["x - k", "--in", 0, 1], 1, "'k' has no value"),
        (["x - k", "--in", 0, 1, "--param", "k=one"], 1, "the value of k: found 'one'"),
        (["x", "--in", 0, 1, "--param", "k=1"], 1, "'k' is no parameter"),
        (["x - k", "--in", 0, 1, "--params", "t.csv"], 1, "has no column 'k'"),
        (["m*x - M", "--in", 0, 1, "--params", "t.csv"], 1, "either m or M"),
        (["x", "--in", 0, 1, "--params", "t.csv"], 1, "none of its columns"),
        (["x - M", "--in", 0, 9, "--params", "t.csv", "--all"], 1, "one problem"),
        (["x - M", "--in", 0, 9, "--params", "t.csv", "-o", "t.csv"], 1, "overwrite"),
        (["x", "--in", 0], 2, "--in"),
        (["x"], 2, "--in"),
        (["x", "--in", 0, 1, "--param", "k"], 2, "NAME=VALUE"),
        (["x", "--in", 0, 1, "--all", "--method", "chandrupatla"], 2, "need --method multisection"),
    ],
)
def test_refusals_name_their_cause(arguments, status, message):
    Path("t.csv").write_text("M\n1\n2\n")
    assert message in refusal("root", *arguments, status=status)
