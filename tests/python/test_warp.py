from collections import Counter

import numpy as np
import pytest

import lanewise as lw


def test_conflicts_are_the_distinct_words_in_the_busiest_bank():
    elements = np.random.default_rng(0).integers(0, 90, (200, 12))
    report = lw.warp.bank_conflicts(elements, banks=13)
    np.testing.assert_array_equal(report.banks, elements % 13)
    assert list(report.passes) == [max(Counter(e % 13 for e in set(row)).values()) for row in elements]
    np.testing.assert_array_equal(report.conflicts, report.passes - 1)


def test_padding_frees_the_anti_diagonals():
    elements = lw.warp.tile(7, 7, "anti-diagonals")
    assert list(lw.warp.bank_conflicts(elements, banks=8).conflicts[:7] == 0) == [True] * 4 + [False] * 3
    assert lw.warp.smallest_padding(elements, 7, banks=8) == 1
    assert not lw.warp.bank_conflicts(elements, banks=8, columns=7, padding=1).conflicts.any()
    assert lw.warp.smallest_padding([0, 32], 64) is None


@pytest.mark.parametrize("shape", [(3, 5), (6, 2)])
def test_a_walk_takes_a_tile_a_line_at_a_time(shape):
    grid = np.arange(np.prod(shape)).reshape(shape)
    offsets = range(shape[1] - 1, -shape[0], -1)
    lines = {
        "rows": grid,
        "columns": grid.T,
        "diagonals": [grid.diagonal(k) for k in offsets],
        "anti-diagonals": [grid[:, ::-1].diagonal(k) for k in offsets],
    }
    for walk, expected in lines.items():
        assert [list(row[row >= 0]) for row in lw.warp.tile(*shape, walk)] == [
            list(line) for line in expected
        ]
    assert lw.warp.tile(1, 3, "rows", lanes=2).tolist() == [[0, 1], [2, -1]]


def test_utilisation_of_a_wavefront_and_a_multisection():
    np.testing.assert_allclose(lw.warp.utilisation(lw.warp.wavefront(9, 9)).by_lane, (9 - np.arange(9)) / 9)
    whole = lw.warp.utilisation(lw.warp.wavefront(9))
    assert (whole.busy, whole.total) == (81, 17 * 9)
    assert float(lw.warp.utilisation(lw.warp.multisection(100_000))) == pytest.approx(
        (1 + 0.5**0.5) / 4, abs=1e-5
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lw.warp.bank_conflicts([0.5]), "whole numbers"),
        (lambda: lw.warp.bank_conflicts([-2]), "an element is -2"),
        (lambda: lw.warp.bank_conflicts([0], banks=0), "banks is 0"),
        (lambda: lw.warp.bank_conflicts([0], bank_bytes=3), "power of two"),
        (lambda: lw.warp.bank_conflicts([0], padding=1), "columns is None"),
        (lambda: lw.warp.tile(2, 2, "spiral"), "walk is 'spiral'"),
        (lambda: lw.warp.utilisation([[2]]), "zeros and ones"),
        (lambda: lw.warp.wavefront(4, 8), "waves is 8"),
        (lambda: lw.warp.wavefront(10**6), "too many"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_zeros_and_ones_may_be_floating_point():
    assert lw.warp.utilisation(np.tril(np.ones((4, 4)))).share == 10 / 16
    with pytest.raises(ValueError, match=r"activity holds 0\.5; expected booleans"):
        lw.warp.utilisation([[1, 0.5]])
