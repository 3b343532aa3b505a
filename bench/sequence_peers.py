"""The peers of DTW, edit distance and alignment. Each imports its library when it is called."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from corners_peers import module

Texts = Sequence[str]


def each(work: Callable[[str], object], xs: Texts, threads: int) -> list[Any]:
    if threads == 1:
        return [work(x) for x in xs]
    with module("concurrent.futures").ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, xs))


def dtaidistance(threads: int, xs: Any, ys: Any) -> Any:
    dtw = module("dtaidistance.dtw")
    if len(xs) == len(ys) == 1:
        return dtw.distance_fast(xs[0], ys[0])
    block = (0, len(xs)), (len(xs), len(xs) + len(ys))
    return dtw.distance_matrix_fast([*xs, *ys], block=block, compact=True, parallel=threads > 1)


def rapidfuzz(threads: int, xs: Texts, ys: Texts, matched: bool = False) -> Any:
    peer = module("rapidfuzz")
    distance = peer.distance.Levenshtein.distance
    if len(xs) == len(ys) == 1:
        return distance(xs[0], ys[0])
    return (peer.process.cpdist if matched else peer.process.cdist)(xs, ys, scorer=distance, workers=threads)


def stringzilla(threads: int, xs: Texts, ys: Texts) -> Any:
    strings, peer = module("stringzilla").Strs, module("stringzillas")
    return peer.LevenshteinDistances()(strings(xs), strings(ys), device=peer.DeviceScope(cpu_cores=threads))


def opal(threads: int, xs: Texts, ys: Texts) -> Any:
    peer = module("pyopal")
    database, aligner = peer.Database(ys), peer.Aligner("BLOSUM62", gap_open=11, gap_extend=1)
    return np.array(
        each(lambda x: [hit.score for hit in aligner.align(x, database, algorithm="sw")], xs, threads)
    )


def parasail(threads: int, xs: Texts, ys: Texts) -> Any:
    peer = module("parasail")

    def row(x: str) -> list[int]:
        profile = peer.profile_create_sat(x, peer.blosum62)
        return [peer.sw_striped_profile_sat(profile, y, 11, 1).score for y in ys]

    return np.array(each(row, xs, threads))
