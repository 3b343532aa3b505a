"""lanewise dtw, align and levenshtein."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from command_line import ROOT, refusal, run, table

DATA = Path(os.environ.get("LANEWISE_DATA", ROOT.parent / "shared/data")).resolve()


def saved(name, text):
    Path(name).write_bytes(text.encode())
    return name


def rows(*arguments):
    return list(csv.reader(run(*arguments).stdout.splitlines()))[1:]


@pytest.mark.parametrize(
    "text",
    [
        ">a first\nHEAGAWGHEE\n>b\nPAWHEAE\n",
        "\ufeff; a remark\r\n\r\n> a\r\nheaga\r\nwghee*\r\n\r\n>b\r\n  1 PAW-HE AE",
        ">a\rHEAGAWGHEE\r>b\rPAWHEAE\r",
    ],
)
def test_fasta_is_read_as_people_keep_it(text):
    assert rows("align", saved("in.fa", text)) == [
        ["a", "a", "62"],
        ["a", "b", "17"],
        ["b", "a", "17"],
        ["b", "b", "44"],
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.csv", "Reads\n\nID;Sequence;note\nr1;acgtacgt;x\nr2;ACGTTCGT;y\n"),
        ("in.fastq", "@r1\nACGTACGT\n+\n@>>>>>>>\n@r2\nACGTTCGT\n+\nIIIIIIII\n"),
    ],
)
def test_nucleotides_are_scored_as_such(name, text):
    assert rows("align", saved(name, text), "--nearest") == [["r1", "r2", "11"], ["r2", "r1", "11"]]
    assert "match 2, mismatch -3" in run("align", name).stderr


def test_rna_matches_its_dna():
    files = saved("rna.fa", ">r\nACGUACGU\n"), saved("dna.fa", ">d\nACGTACGT\n")
    assert rows("align", *files) == [["r", "d", "16"]]


def test_alignments_are_listed_and_shown():
    files = saved("x.fa", ">=x\nACGTACG\n"), saved("y.fa", ">y,1\nACGTCACG\n")
    options = "--mode", "global", "--match", 1, "--mismatch", -1, "--gap-open", 2, "--gap-extend", 1
    assert rows("align", *files, *options, "--alignments") == [
        ["'=x", "y,1", "5", "0", "7", "0", "8", "4=1D3="]
    ]
    assert "ACGT-ACG\n            |||| |||\n" in run("align", *files, *options, "--show").stdout


def test_a_matrix_is_read_from_a_file():
    matrix = saved("own.txt", "# two letters\n   A  C\nC -1  3\nA  2 -1\n")
    assert rows("align", saved("x.fa", ">x\nAAC\n"), "--matrix", matrix) == [["x", "x", "7"]]
    assert "y.fa, line 3: 'z' holds G" in refusal(
        "align", saved("y.fa", ">y\nA\n>z\nAG\n"), "--matrix", matrix
    )
    assert "line 2: found '0.5'" in refusal("align", "x.fa", "--matrix", saved("bad.txt", "A\nA 0.5\n"))


def test_levenshtein_compares_lines_of_unicode():
    typed, words = saved("typed.txt", "cafe\nNaïve\n"), saved("words.txt", "naïve\r\ncafé\r\n")
    assert rows("levenshtein", typed, words, "--nearest") == [["0", "1", "1"], ["1", "0", "1"]]
    run("levenshtein", typed, words, "--matched", "-o", "out.npy")
    assert np.load("out.npy").tolist() == [3, 4]
    Path("latin.txt").write_bytes(b"cafe\ncaf\xe9\n")
    assert "line 2: is not UTF-8" in refusal("levenshtein", "latin.txt")


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("in.csv", "0,1,2,nan\n0,0,1,4\n", []),
        ("in_TRAIN.tsv", "1\t0\t1\t2\tNaN\n2\t0\t0\t1\t4\n", []),
        ("in.csv", "t0;t1;t2;t3;class\n0;1;2;nan;up\n0;0;1;4,0;down\n", []),
        ("in.csv", "a,b\n0,0\n1,0\n2,1\nnan,4\n", ["--layout", "columns"]),
    ],
)
def test_series_are_read_in_each_layout(name, text, options):
    run("dtw", saved(name, text), *options, "-o", "out.npy")
    assert np.load("out.npy").tolist() == [[0, 2], [2, 0]]


def test_dtw_gives_the_path_of_multivariate_series():
    np.save("y.npy", [[0, 0], [0, 0], [4, 5]])
    found = rows("dtw", saved("x.csv", "Time,u,v\n7,0,0\n8,1,1\n"), "y.npy", "--layout", "channels", "--path")
    assert [row[2:] for row in found] == [["5", "0", "0"], ["5", "0", "1"], ["5", "1", "2"]]


@pytest.mark.parametrize(
    ("command", "name", "text", "message"),
    [
        ("dtw", "in.csv", "1,2,3\n1,2\n1,2,3\n", "line 2"),
        ("dtw", "in.csv", "1\n1,2,3,4\n1,2,3,4\n", "line 1"),
        ("dtw", "in.csv", "1,2,3\n1,nan,3\n", "line 2: step 1 is nan"),
        ("dtw", "in.csv", "amps,volts\n0,1\n1,2\n", "give the layout"),
        ("dtw", "in.csv", "1,0.5,0.25\n2,1.5,0.75\n", "may be labels"),
        ("align", "in.fa", "ACGT\n>a\nACGT\n", "line 1: found 'ACGT' before any header"),
        ("align", "in.fa", ">a\nACGT>b\nACGT\n", "line 2: found '>'"),
        ("align", "in.fa", "", "holds no sequences"),
        ("align", "in.csv", "a,b\nAC,GT\n", "has no column called 'sequence'"),
    ],
)
def test_a_bad_file_is_named(command, name, text, message):
    assert message in refusal(command, saved(name, text), "-o", "out.csv")


def test_an_input_is_never_overwritten():
    assert "would overwrite" in refusal("dtw", saved("in.csv", "1,2,3\n"), "-o", "in.csv")
    assert "scores alone" in refusal("dtw", "in.csv", "--path", "-o", "out.npy", status=2)


@pytest.mark.skipif(not (DATA / "series").is_dir(), reason=f"{DATA} is absent; set LANEWISE_DATA")
def test_gunpoint_is_classified_as_published():
    result = run("dtw", DATA / "series/GunPoint_TEST.txt", DATA / "series/GunPoint_TRAIN.txt", "--nearest")
    assert table(result.stderr)["error rate"] == "0.0933 (14 of 150)"
