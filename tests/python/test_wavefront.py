"""lw.dtw, lw.levenshtein and lw.align, against recurrences written out and published answers."""

import csv
import functools
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lanewise as lw

DATA = Path(os.environ.get("LANEWISE_DATA", Path(__file__).resolve().parents[3] / "shared/data"))
DEVICES = ["cpu", "cuda"][: min(2, len(lw.devices()))]
needs_data = pytest.mark.skipif(not (DATA / "series").is_dir(), reason=f"{DATA} is absent; set LANEWISE_DATA")
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def plain_levenshtein(x, y):
    @functools.cache
    def distance(i, j):
        if 0 in (i, j):
            return i + j
        return min(
            distance(i - 1, j) + 1, distance(i, j - 1) + 1, distance(i - 1, j - 1) + (x[i - 1] != y[j - 1])
        )

    return distance(len(x), len(y))


def plain_dtw(x, y):
    table = np.full((len(x) + 1, len(y) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(x), len(y)):
        table[i + 1, j + 1] = np.sum((x[i] - y[j]) ** 2) + min(table[i, j], table[i + 1, j], table[i, j + 1])
    return np.sqrt(table[-1, -1])


@quick
@given(st.lists(st.text(max_size=40), max_size=4), st.lists(st.text("aé漢😀\0", max_size=40), max_size=4))
def test_levenshtein_counts_code_points(xs, ys):
    found = lw.levenshtein(xs, ys)
    assert found.shape == (len(xs), len(ys))
    assert found.tolist() == [[plain_levenshtein(x, y) for y in ys] for x in xs]


@pytest.mark.parametrize("device", DEVICES)
def test_levenshtein_takes_a_large_alphabet(device):
    random = np.random.default_rng(0)
    xs = ["".join(map(chr, random.integers(0x4E00, 0x5200, 40))) for _ in range(200)]
    found = lw.levenshtein(xs, [x[2:] for x in xs], device=device)
    assert found[:, 7].tolist() == [plain_levenshtein(x, xs[7][2:]) for x in xs]


def test_levenshtein_takes_bytes_words_and_integers():
    assert lw.levenshtein("kitten", "sitting") == 3
    assert lw.levenshtein("kitten", [b"kitten", b"mitten"]).tolist() == [0, 1]
    assert lw.levenshtein([["the", "cat", "sat"]], [["a", "cat"]], matched=True).tolist() == [2]
    assert lw.levenshtein(np.array([[1, 2, 3], [1, 3, 3]])).tolist() == [[0, 1], [1, 0]]
    assert lw.levenshtein(np.array([[1, 2**32]]), np.array([[1, 0]])).tolist() == [[1]]
    assert lw.levenshtein(np.array(["ab", "b"])).tolist() == [[0, 1], [1, 0]]
    edits = lw.levenshtein_alignment("kitten", "sitting")
    assert (edits.score, edits.cigar, edits.aligned_x) == (3, "1X3=1X1=1D", "kitten-")


def test_dtw_takes_arrays_lists_and_single_series():
    random = np.random.default_rng(1)
    xs = random.normal(size=(9, 4, 2)).swapaxes(0, 1)
    ys = [random.normal(size=(length, 2)) for length in (1, 5, 12)]
    np.testing.assert_allclose(lw.dtw(xs, ys), [[plain_dtw(x, y) for y in ys] for x in xs], rtol=1e-13)
    np.testing.assert_allclose(lw.dtw(xs[:3], ys, matched=True), np.diag(lw.dtw(xs, ys)), rtol=1e-13)
    assert lw.dtw(xs.astype(np.float32)).dtype == np.float32
    assert lw.dtw([0, 1, 2], [0, 0, 1, 4]) == 2
    assert lw.dtw([0, 1], [[0, 1, 1], [3]]).tolist() == [0, np.sqrt(13)]
    assert lw.dtw([], [[1.0]]).shape == (0, 1)
    distance, path = lw.dtw_path([0, 1, 2], [0, 0, 1, 4])
    assert (distance, path.tolist()) == (2, [[0, 0], [0, 1], [1, 2], [2, 3]])


@pytest.mark.parametrize("radius", [0, 1, 5])
def test_a_band_is_symmetric_on_unequal_lengths(radius):
    random = np.random.default_rng(2)
    xs, ys = ([random.normal(size=length) for length in random.integers(1, 30, 40)] for _ in range(2))
    distances = lw.dtw(xs, ys, radius)
    assert np.isfinite(distances).all()
    np.testing.assert_array_equal(distances, lw.dtw(ys, xs, radius).T)


@pytest.mark.parametrize("name", ["torch", "cupy", "jax.numpy"])
def test_results_are_of_the_callers_library(name):
    module = pytest.importorskip(name)
    place = {"device": DEVICES[-1]} if name == "torch" else {}
    host = np.random.default_rng(3).normal(size=(5, 20)).astype(np.float32)
    xs = module.asarray(host, **place)
    symbols = module.asarray((host > 0).astype(np.int32), **place)
    for found, expected in [
        (lw.dtw(xs, xs[:, ::2]), lw.dtw(host, host[:, ::2])),
        (lw.dtw([xs[0], xs[1, :7]]), lw.dtw([host[0], host[1, :7]])),
        (lw.levenshtein(symbols), lw.levenshtein((host > 0).astype(int))),
    ]:
        assert (type(found), found.device) == (type(xs), xs.device)
        np.testing.assert_allclose(found.tolist(), expected, rtol=1e-5)
    assert lw.dtw_path(xs[0], xs[1]).distance == pytest.approx(lw.dtw(host)[0, 1], rel=1e-5)


def test_align_scores_odd_residues_and_empty_sequences():
    assert lw.align("HEAGAWGHEE", "pawheae") == lw.align("HEAGAWGHEE", "PAWHEAE") == 17
    assert lw.align("WUW", "WAW") == lw.align("WXW", "WAW") == 22
    assert lw.align([], ["A"]).shape == (0, 1)
    assert lw.align("ACGU", "ACGT", matrix="nuc.4.4") == 20
    assert lw.align(["", "AAA"], mode="global").tolist() == [[0, -13], [-13, 12]]
    assert lw.align("AB", "AB", matrix={("A", "A"): 1, ("A", "B"): -1, ("B", "B"): 2}) == 3
    found = lw.alignment("TTACGTACGGG", "CACGTCACGC", match=2, mismatch=-3, gap_open=2, gap_extend=1)
    assert (found.score, found.x_begin, found.aligned_x, found.aligned_y) == (12, 2, "ACGT-ACG", "ACGTCACG")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lw.align(["AA", "A-A"]), r"xs\[1\] holds '-' at position 1"),
        (lambda: lw.align(["AA", None]), r"xs\[1\] is None"),
        (lambda: lw.align("A", "A", gap_open=-11), "gap_open is -11"),
        (lambda: lw.align("A", "A", gap_extend=0.5), "gap_extend is 0.5"),
        (lambda: lw.align("A", "A", mode="glocal"), "local or global"),
        (lambda: lw.align("A", "A", matrix="BLOSUM63"), "expected one of BLOSUM45"),
        (lambda: lw.align("A", "A", match=2), "mismatch is None"),
        (lambda: lw.align("A" * 5000, "A", "global", gap_open=10**6, gap_extend=10**6), "past 32 bits"),
        (lambda: lw.levenshtein(["a", 3]), r"xs\[1\] is 3"),
        (lambda: lw.levenshtein(["a", "b"], ["a"], matched=True), "matched pairs need as many"),
        (lambda: lw.dtw([[1.0], []]), r"xs\[1\] is empty"),
        (lambda: lw.dtw([1.0], [np.inf]), r"ys\[0\] holds inf"),
        (lambda: lw.dtw([1j]), "xs is complex"),
        (lambda: lw.dtw([1.0], radius=0.1), "radius is 0.1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_long_call_can_be_cancelled():
    def interrupt(stage, done, total):
        if done > 0:
            raise KeyboardInterrupt

    for xs in (np.zeros((2000, 2000)), np.zeros((1, 10**6))):
        with pytest.raises(KeyboardInterrupt):
            lw.dtw(xs, device="cpu", threads=2, progress=interrupt)


@needs_data
@pytest.mark.parametrize("device", DEVICES)
def test_gunpoint_has_its_published_error_rates(device):
    test, train = (lw.io.read_series(DATA / f"series/GunPoint_{part}.txt") for part in ("TEST", "TRAIN"))
    for row in csv.DictReader((DATA / "series/reference.csv").read_text().splitlines()):
        distances = lw.dtw(test.series, train.series, int(row["radius"]), device=device)
        assert np.sum(np.array(train.labels)[distances.argmin(1)] != test.labels) == int(row["errors"])
        assert distances.sum() == pytest.approx(float(row["sum_all_distances"]), rel=1e-12)


@needs_data
@pytest.mark.parametrize("device", DEVICES)
def test_real_sequences_score_as_in_biopython_and_parasail(device):
    folder = DATA / "sequences"
    files = {path.name: lw.io.read_sequences(path).sequences for path in folder.glob("*.fa")}
    rows = list(csv.DictReader((folder / "reference.csv").read_text().splitlines()))
    scorings = {
        "blosum62_11_1": {},
        "dna_2_-3_5_2": {"match": 2, "mismatch": -3, "gap_open": 5, "gap_extend": 2},
    }
    for name, scoring in scorings.items():
        chosen = [row for row in rows if row["scoring"] == name]
        xs, ys = (
            [files[row[side].split(":")[0]][int(row[side].split(":")[1])] for row in chosen] for side in "ab"
        )
        for mode in ("local", "global"):
            found = lw.align(xs, ys, mode, **scoring, matched=True, device=device)
            assert found.tolist() == [int(row[mode]) for row in chosen]
        found = lw.levenshtein(xs, ys, matched=True, device=device)
        assert found.tolist() == [int(row["levenshtein"]) for row in chosen]

    titin = lw.alignment(files["titin.fa"][0], files["titin.fa"][0])
    assert (titin.score, titin.cigar) == (178_965, "34350=")
    letters = list("ARNDCQEGHILKMFPSTWYVBZX")
    from_file = lw.align(letters, mode="global", matrix=folder / "BLOSUM62.txt")
    np.testing.assert_array_equal(from_file, lw.align(letters, mode="global"))


@quick
@given(
    st.lists(st.text("abé€", max_size=70) | st.text("ab", min_size=30, max_size=200), min_size=4, max_size=4)
)
def test_one_pair_with_shared_ends_agrees_with_a_batch(parts):
    start, first, second, end = parts
    x, y = start + first + end, start + second + end
    expected = lw.levenshtein([x, x], [y, y])[0, 0]
    assert lw.levenshtein(x, y) == lw.levenshtein([x], [y])[0, 0] == expected
    found = lw.levenshtein_alignment(x, y)
    assert (found.aligned_x.replace("-", ""), found.aligned_y.replace("-", "")) == (x, y)
    assert found.score == expected == sum(map(str.__ne__, found.aligned_x, found.aligned_y))


@pytest.mark.parametrize("text", [bytearray(b"ACGT"), np.array("ACGT"), np.bytes_(b"ACGT")])
def test_other_kinds_of_one_text(text):
    assert lw.levenshtein(text, ["ACT"]).tolist() == [1]
    assert lw.levenshtein([text], ["ACT"]).tolist() == [[1]]
    assert lw.align(text, ["ACGT"], match=1, mismatch=-1).tolist() == [4]


@pytest.mark.parametrize("letters", ["abc", "абв"])
def test_edits_are_traced_alike_in_small_and_large_alphabets(letters):
    random = np.random.default_rng(0)
    x, y = ("".join(random.choice(list(letters), length)) for length in (700, 611))
    found = lw.levenshtein_alignment(x, y)
    assert found.score == lw.levenshtein(x, y) == sum(map(str.__ne__, found.aligned_x, found.aligned_y))


def test_a_biopython_sequence_is_one_text():
    make = pytest.importorskip("Bio.Seq").Seq
    assert lw.levenshtein(make("ACGT"), make("ACT")) == 1
    assert lw.align(make("AW"), [make("AW")]).tolist() == [15]


def test_a_masked_series_is_refused():
    with pytest.raises(ValueError, match="xs has masked elements"):
        lw.dtw(np.ma.masked_equal([1, 2, 99], 99), [1, 2])


@pytest.mark.parametrize("letters", [30, 600])
def test_levenshtein_takes_words_in_any_script(letters):
    random = np.random.default_rng(0)
    words = ["".join(map(chr, 0x400 + random.integers(0, letters, n))) for n in random.integers(0, 12, 150)]
    expected = [[plain_levenshtein(x, y) for y in words] for x in words[:3]]
    assert lw.levenshtein(words[:3], words).tolist() == expected
    assert lw.levenshtein(words)[:3].tolist() == expected
    assert [lw.levenshtein(words[0], y, device="cpu") for y in words] == expected[0]
