from pathlib import Path

import numpy as np
import pytest
from command_line import refusal, run


def printed(text, *options):
    Path("table.csv").write_text(text)
    return run("sort", "table.csv", *options).stdout


@pytest.mark.parametrize(
    ("dtype", "written"), [("f4", "f4"), (">i8", "i8"), ("u8", "u8"), ("i2", "i4"), ("f2", "f4")]
)
def test_an_array_keeps_its_numbers(dtype, written):
    x = np.random.default_rng(0).integers(-(2**63), 2**63, (5, 9, 4))
    x = np.asfortranarray((x / 2**55 if "f" in dtype else x).astype(dtype))
    np.save("x.npy", x)
    run("sort", "x.npy", "--axis", 1, "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), np.sort(x, 1).astype(written), strict=True)
    run("sort", "x.npy", "--flat", "--argsort", "-o", "order.npy")
    np.testing.assert_array_equal(np.load("order.npy"), np.argsort(x, None, kind="stable"))


def test_tables():
    assert printed("3,1,2\n9,8,7\n") == "1,2,3\n7,8,9\n"
    assert printed("3,1,2\n0,8,7\n", "--axis", 0, "--descending") == "3,8,7\n0,1,2\n"
    assert printed("x\n2.5\nNaN\n-inf\n", "--method", "transposition") == "-inf\n2.5\nnan\n"
    assert printed("9007199254740993\n9007199254740992\n") == "9007199254740992\n9007199254740993\n"
    assert printed("name,a,b\nAnna,5,4\nBo,7,9\n") == "4,5\n7,9\n"
    assert printed(",a,b\n0,5,4\n1,7,9\n", "--median") == "4.5\n8\n"
    assert printed("a;b\r\n1,5;4\r\n0,5;9\r\n", "--column", "A", "--median") == "1\n"


def test_pairs_and_segments():
    assert (
        printed(
            "name,t,seed\na,2.5,7\nb,1,8\nc,1,9\n",
            "-c",
            "t",
            "--value-column",
            "seed",
            "--sorted-keys",
            "k.csv",
        )
        == "8\n9\n7\n"
    )
    assert Path("k.csv").read_text() == "1\n1\n2.5\n"
    Path("offsets.txt").write_text("0\n2\n5\n")
    assert printed("5\n4\n3\n1\n2\n", "--offsets", "offsets.txt") == "4\n5\n1\n2\n3\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n4,5\n6,7,8\n", "line 2"),
        ("1,2,3\n4,5,6\n6,7,8,9\n", "line 3"),
        ("5\n1,2,3\n4,5,6\n", "line 1"),
        ("a,b\n1.5,x\n2,y\n3,4\n5,z\n", "line 2: 'b' is 'x'"),
        ("1\n18446744073709551615\n", "line 2: '18446744073709551615' has more digits"),
    ],
)
def test_bad_tables_are_refused(text, cause):
    Path("table.csv").write_text(text)
    assert cause in refusal("sort", "table.csv", "-o", "out.npy")


def test_bad_arrays_and_options_are_refused():
    np.save("z.npy", [1j])
    assert "expected real numbers" in refusal("sort", "z.npy")
    assert "would overwrite it" in refusal("sort", "z.npy", "-o", "z.npy")
    assert "expected .npy or .csv" in refusal("sort", "z.npy", "-o", "z.png", status=2)
    assert "choose one" in refusal("sort", "z.npy", "--argsort", "--median", status=2)
