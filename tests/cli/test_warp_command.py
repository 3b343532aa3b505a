import pytest
from command_line import refusal, run, table


def test_banks_are_shown_under_their_addresses():
    text = run("warp", "banks", "--tile", "7x7", "--walk", "anti-diagonals", "--banks", 8).stdout
    assert "access 3: no conflict\n" in text
    assert "access 4: 2-way conflict\n  address  4 10 16 22 28\n  bank     4  2  0  6  4\n" in text
    assert table(text)["smallest padding"] == "1"
    assert table(run("warp", "banks", "--tile", "32x32", "--padding", 1).stdout)["conflicts"] == "0"
    assert table(run("warp", "banks", "--stride", 4, "--element-bytes", 8).stdout)["passes"] == "8"
    assert table(run("warp", "banks", "--elements", "0,-1,32,0").stdout)["passes"] == "2"


def test_activity_is_drawn():
    assert "   1  0.7500  .###\n" in run("warp", "wavefront", "--lanes", 4, "--waves", 4).stdout
    assert table(run("warp", "multisection").stdout)["busy lane-cycles"] == str(32 + 23 + 2)
    assert table(run("warp", "jobs", "--cycles", "1,3,2", "--lanes", 2).stdout)["utilisation"] == "0.6"


@pytest.mark.parametrize(
    ("line", "cause"), [("banks", "--tile"), ("jobs", "--cycles"), ("weft", "expected banks")]
)
def test_bad_usage_exits_2(line, cause):
    assert cause in refusal("warp", line, status=2)
