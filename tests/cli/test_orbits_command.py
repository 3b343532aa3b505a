import csv
import io
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from command_line import PROGRAM, ROOT, refusal, run, table
from run_files import assert_same_runs, committed, long_run

DATA = Path(os.environ.get("LANEWISE_DATA", ROOT.parent / "shared/data")).resolve() / "orbits"
STATES = "m,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n0.001,1,0,0,0,0.6,0.8\n"
ELEMENTS = (
    "system,m,a,e,inc_deg,M_deg\nA,1,,,,\nA,0.001,1,0.1,90,0\nA,0.001,2,0.2,45,90\nB,2,,,,\nB,0,3,0,0,180\n"
)
SWARM = """SwarmDataFile 2
2 2 2 2
17 0 0 0.5 1e-320
1 0 0 0 0 0 0 0.01 7
0.001 1 0 0 0 1 0 0.002 8
4 3 -1 1.5 2.5
1 0 0 0 0 0 0 0 9
-5 nan 0 0 0 0 0 0 10
"""


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(run("orbits", *arguments).stdout)))


def columns(found, *names):
    return np.array([[float(row[name]) for name in names] for row in found])


def states_of(path, *options):
    run("orbits", "run", path, "--until", 0, "--final", "states.csv", *options)
    return columns(
        csv.DictReader(Path("states.csv").read_text().splitlines()), "mass", "x", "y", "z", "vx", "vy", "vz"
    )


def test_every_command_has_an_example_that_needs_no_file():
    assert rows("run", "--megno")[0]["status"] == "finished"
    assert len(rows("transits", "--until", 100)) == 15
    run("orbits", "plot", "--show", "ttv", "-o", "ttv.svg")
    run(
        "orbits",
        "map",
        "--x",
        "period2=12:30:8",
        "--y",
        "e2=0:0.5:4",
        "--orbits",
        50,
        "-o",
        "map.svg",
        "-o",
        "map.csv",
    )
    assert all(text in Path("map.svg").read_text() for text in ("period of body 2", "e of body 2", "MEGNO"))
    assert Path("map.csv").read_text().startswith("period2,e2,megno,")
    assert "transits" in refusal("orbits", status=2)


def test_ragged_elements_come_back_from_a_query_and_can_be_run_again():
    Path("in.csv").write_text(ELEMENTS)
    run(
        "orbits",
        "run",
        "in.csv",
        "--frame",
        "jacobi",
        "-G",
        "au-day",
        "--until",
        9,
        "--snapshots",
        3,
        "-o",
        "run.h5",
    )
    found = rows("query", "run.h5", "--time", 0, "--frame", "jacobi")
    assert [(row["system_name"], row["body"]) for row in found] == [("A", "1"), ("A", "2"), ("B", "1")]
    expected = [[1, 0.1, 90, 0], [2, 0.2, 45, 90], [3, 0, 0, 180]]
    np.testing.assert_allclose(columns(found, "a", "e", "inc_deg", "mean_anomaly_deg"), expected, atol=1e-9)
    assert [
        row["time"] for row in rows("query", "run.h5", "--system", "B", "--body", 1, "--time", "3:")
    ] == list("369")
    run("orbits", "query", "run.h5", "--show", "initial", "--frame", "barycentric", "-o", "again.csv")
    np.testing.assert_allclose(
        states_of("again.csv"), states_of("in.csv", "--frame", "jacobi", "-G", "au-day"), atol=1e-13
    )


def test_spellings_and_layouts_give_the_same_states():
    Path("a.csv").write_text("m,a,inc_deg\n1,,\n0.5,2,90\n")
    Path("b.csv").write_text(
        f"Planets\r\n\r\nStar Mass;Mass;SMA;Inc (rad)\r\n1;0,5;2;{np.pi / 2}\r\n".replace(".", ",")
    )
    np.savez("c.npz", mass=[1, 0.5], a=[2], inc_deg=[90], G=1.0)
    np.save("d.npy", [[1, 0, 0, 0, 0, 0, 0], [0.5, 2, 0, 90, 0, 0, 0]])
    expected = states_of("a.csv", "--frame", "jacobi")
    for name in ("b.csv", "c.npz", "d.npy"):
        np.testing.assert_array_equal(states_of(name, "--frame", "jacobi", "--angles", "deg"), expected)
    np.save("e.npy", expected)
    np.savez("f.npz", mass=expected[:, 0], pos=expected[None, :, 1:4], vel=expected[:, 4:])
    for name in ("e.npy", "f.npz"):
        np.testing.assert_array_equal(states_of(name), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ELEMENTS.replace("inc_deg", "inc"), "the angle 'inc' has no unit; call it inc_deg or inc_rad"),
        (ELEMENTS.replace("M_deg", "M"), "the angle 'M' has no unit"),
        (ELEMENTS.replace("inc_deg", "tilt_deg"), "'tilt_deg' is no known angle"),
        (ELEMENTS.replace("0.2,", "1.2,"), "system 0, body 2: a is 2 and e is 1.2"),
        (ELEMENTS.replace("0.2,", ","), "line 4: system 0, body 2: 'e' is empty"),
        (
            ELEMENTS.replace("A,1,,,,\n", ""),
            "line 2: system 0, body 0: 'a' is 1; expected the first body to be the star",
        ),
        (ELEMENTS.replace("B,0,", "B,-1,"), "system 1, body 1: the mass is -1"),
        (STATES.replace("0.001,1", "0.001,0"), "system 0, body 1: it is coincident with body 0"),
        (STATES.replace("vz", "w"), "has no column 'vz'"),
        (SWARM[:-12], "line 8: found the end of the file; expected a velocity"),
        (SWARM.replace("2 2 2 2", "2 1000000000000 2 2"), "line 2: found '1000000000000'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(text, message):
    Path("in.csv").write_text(text)
    frame = ["--frame", "jacobi"] if text.startswith("system") else []
    assert message in refusal("orbits", "run", "in.csv", *frame, "--until", 1, "-o", "run.h5")


def test_what_is_unsaid_or_contradictory_is_refused():
    Path("in.csv").write_text(ELEMENTS)
    Path("swarm.txt").write_text(SWARM)
    assert "need a frame" in refusal("orbits", "run", "in.csv", "--until", 1)
    assert "--until" in refusal("orbits", "run", "in.csv", status=2)
    assert "FILE.h5" in refusal("orbits", "run", "--transits", status=2)
    assert "has G = 1" in refusal("orbits", "run", "swarm.txt", "-G", 2, "--until", 1)
    assert "overwrite" in refusal("orbits", "run", "swarm.txt", "--until", 1, "-o", "swarm.txt")
    assert "inc2_deg" in refusal("orbits", "map", "--x", "inc2=0:1", status=2)
    assert "differing numbers" in refusal(
        "orbits", "run", "in.csv", "--frame", "jacobi", "--until", 1, "-o", "x.txt"
    )


def test_swarm_files_keep_ids_attributes_and_disabled_systems():
    Path("in.txt").write_text(SWARM)
    run("orbits", "run", "in.txt", "--until", 2, "--snapshots", 2, "-o", "out.txt", "-o", "run.h5")
    before, after = (np.array(Path(name).read_text().split()[1:], float) for name in ("in.txt", "out.txt"))
    moved = [6, 7, *range(11, 17), *range(20, 26)]
    np.testing.assert_array_equal(np.delete(after, moved), np.delete(before, moved))
    assert list(after[6:8]) == [2, 1]
    assert [(r["id"], r["status"]) for r in rows("query", "run.h5", "--show", "results")] == [
        ("17", "finished"),
        ("4", "disabled"),
    ]
    assert {row["system"] for row in rows("query", "run.h5")} == {"0"}
    run("orbits", "run", "run.h5", "--until", 2, "-o", "again.txt")
    assert Path("again.txt").read_text().split()[-14:] == Path("out.txt").read_text().split()[-14:]


def test_catalogue_rows_are_named_one_by_one():
    Path("in.csv").write_text(
        "# This file was produced by the NASA Exoplanet Archive\n"
        "pl_name,hostname,pl_orbper,pl_orbsmax,pl_bmasse,pl_orbeccen,st_mass\n"
        "X e,X,80,,NA,nan,\nX f,X,,,,,1.0\nX b,X,10,0.1,5,280,1.0\n"
        "X c,X,20,0.1,5,-0.1,1.0\nX d,X,40,0.2,5,0.1,1.2\n"
        "=Y b,=Y,3,0.04,1,0.2,0.5\n"
    )
    notes = run("orbits", "run", "in.csv", "--until", 1, "-o", "run.h5").stderr
    for note in (
        "line 3, X e: e is blank; 0 is used",
        "line 3, X e: the mass is blank; 0 is used",
        "line 4, X f: it has neither a period nor a semi-major axis, and is left out",
        "line 5, X b: e is 280; 0 is used",
        "line 6, X c: e is -0.1; 0 is used",
        "line 7, X d: the star's mass is 1.2; 1 is used",
    ):
        assert note in notes
    found = rows("query", "run.h5", "--show", "initial", "--frame", "jacobi", "--elements", "period,e")
    assert [row["name"] for row in found] == ["X b", "X c", "X d", "X e", "'=Y b"]
    expected = [[10, 0, 1], [20, 0, 1], [40, 0.1, 1], [80, 0, 1], [3, 0.2, 0.5]]
    np.testing.assert_allclose(columns(found, "period", "e", "star_mass"), expected, atol=1e-9)


def test_observations_give_chi_square():
    exact = rows("transits", "--until", 100)
    lines = [f"{float(row['time']) + 0.002},{row['body']},0.001" for row in exact]
    Path("seen.csv").write_text("\n".join(["Time,Planet,Error", *lines]))
    assert float(rows("transits", "--observed", "seen.csv")[0]["chi_square"]) == pytest.approx(
        4 * len(exact), 1e-3
    )


def test_koi142_from_ttvfast_files():
    if not DATA.is_dir():
        pytest.skip(f"{DATA} is absent; set LANEWISE_DATA")
    found = rows(
        "transits", DATA / "koi142/KOI142.in", "--frame", "jacobi", "--epoch", -1045, "--until", 1700
    )
    expected = np.loadtxt(DATA / "koi142/Times.expected")[:, 2]
    assert np.abs(np.sort(columns(found, "time")[:, 0]) - np.sort(expected)).max() < 26 / 86400


def test_a_run_killed_again_and_again_ends_with_the_same_bits():
    run(*long_run("whole.h5"))
    command = [PROGRAM, *long_run("run.h5"), "--checkpoint", "0", "-q"]
    counts = [0]
    for delay in np.random.default_rng(0).uniform(0, 0.06, 6):
        with subprocess.Popen(command) as process:
            while process.poll() is None and committed("run.h5") <= counts[-1]:
                time.sleep(0.005)
            time.sleep(delay)
            process.send_signal(signal.SIGKILL)
        counts.append(committed("run.h5"))
        if counts[-1] == np.inf:
            break
    assert 0 < counts[1] < np.inf
    run("orbits", "run", "run.h5", "--resume")
    assert_same_runs("run.h5", "whole.h5")
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "run.h5", "whole.h5"]


def test_a_run_that_cannot_write_keeps_its_checkpoint():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12 << 20, 12 << 20))

    assert "File too large" in run(*long_run("run.h5"), "--checkpoint", 0, status=1, preexec_fn=limit).stderr
    partial = run("orbits", "query", "run.h5", "--show", "transits", "--system", 60)
    assert table(partial.stderr)["run"].startswith("not finished")
    assert "unfinished run" in refusal("orbits", "run", "-o", "run.h5")
    run(*long_run("run.h5"))
    whole = run("orbits", "query", "run.h5", "--show", "transits", "--system", 60).stdout.splitlines()
    assert 1 < len(partial.stdout.splitlines()) < len(whole)
    assert set(partial.stdout.splitlines()) < set(whole)


def test_a_newer_or_foreign_file_is_named():
    run("orbits", "run", "-o", "run.h5")
    assert "not asked to record transits" in refusal("orbits", "query", "run.h5", "--show", "transits")
    with h5py.File("run.h5", "r+") as file:
        file.attrs["version"] = 2
    assert "version 2" in refusal("orbits", "query", "run.h5")
    h5py.File("other.h5", "w").close()
    assert "not a run file" in refusal("orbits", "query", "other.h5")
