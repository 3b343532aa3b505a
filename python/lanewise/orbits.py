"""Ensembles of planetary systems: which survive, which are chaotic, and when their planets transit."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _core
from ._call import Call, Progress, parse_device, require_numbers
from ._ensemble import Ensemble, Kind, as_ensemble, on_host, whole_numbers
from ._libraries import CPU, Array
from ._orbit_results import Result, Snapshots, StabilityMap, Status, make_result
from .io import Path

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "G_AU_DAY",
    "Ensemble",
    "Result",
    "Snapshots",
    "StabilityMap",
    "Status",
    "example",
    "fit",
    "integrate",
    "query",
    "read",
    "read_run",
    "resume",
    "stability_map",
]

G_AU_DAY: float = _core.gravity_au_day
"""G for astronomical units, days and solar masses."""

Axis: TypeAlias = str | tuple[str, float, float] | tuple[str, float, float, int]

_NUMBERS = (
    *("min_distance", "max_distance", "hill_radii", "escape_distance"),
    *("step_factor", "speed_of_light", "energy_tolerance"),
)
_FLAGS = ("megno", "transits", "orbit_crossing", "collisions")
_ARRAYS = ("step", "snapshot_times", "rv_times")


def _flat(value: Array, name: str) -> NDArray[np.float64]:
    array = on_host(value, name)
    if array.ndim > 1:
        raise ValueError(f"{name} has shape {array.shape}; expected a number, or one axis")
    return np.ascontiguousarray(array)


def _options(given: dict[str, Any]) -> dict[str, Any]:
    """The integrator's options, in the types that the extension takes."""
    options: dict[str, Any] = {"method": "wh", **dict.fromkeys(_ARRAYS)}
    for name, value in given.items():
        if name not in (*_NUMBERS, *_FLAGS, *_ARRAYS, "method", "corrector"):
            raise TypeError(f"{name!r} is no option of the integrator")
        if value is None:
            continue
        if name in _NUMBERS:
            require_numbers(float, **{name: value})
            options[name] = float(value)
        elif name == "corrector":
            options[name] = int(whole_numbers(value, name))
        elif name in _ARRAYS:
            options[name] = _flat(value, name)
        else:
            options[name] = bool(value) if name in _FLAGS else str(value)
    return options


def example() -> Ensemble:
    """Two planets of Saturn's mass near their 2:1 resonance, edge on, in AU, days and solar masses."""
    return Ensemble._of(_core.example_systems())


def read(
    path: Path,
    *,
    frame: str | None = None,
    angles: str | None = None,
    G: float | None = None,
    time: float | None = None,
    hosts: str | Sequence[str] = (),
    copies: int = 1,
    seed: int = 0,
    star_mass: float = 1.0,
    decimal: str | None = None,
) -> Ensemble:
    """Reads a table of states or elements, a NASA Exoplanet Archive download, a file of Swarm-NG or TTVFast,
    .npy or .npz arrays, or the last states in a run file. It warns if the ensemble has `notes`.

    Args:
        frame, angles: Of elements, where the file names none.
        G, time: Where the file has none. By default 1 and 0.
        hosts: Of a catalogue: the stars to take. By default, all.
        copies, seed: How many times each star's phases are drawn, and from which seed.
        star_mass: Of a star whose mass the catalogue lacks.
        decimal: "." or ",", for a table whose numbers read both ways.
    """
    require_numbers(float, G=G, time=time, star_mass=star_mass)
    require_numbers(int, copies=copies, seed=seed)
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal is {decimal!r}; expected '.' or ','")
    given = {
        "frame": frame,
        "angles": angles,
        "G": G,
        "time": time,
        "star_mass": star_mass,
        "decimal": decimal,
    }
    given |= {"copies": operator.index(copies), "seed": operator.index(seed) % 2**64}
    native = _core.read_systems(path, {**given, "hosts": _listed(hosts)}, Call(CPU, None).execution())
    ensemble = Ensemble._of(native)
    if notes := ensemble.notes:
        more = f", and {len(notes) - 1} more in the ensemble's notes" if len(notes) > 1 else ""
        warnings.warn(f"{path}: {notes[0]}{more}", stacklevel=2)
    return ensemble


def integrate(
    ensemble: Ensemble | Any,
    until: Array,
    method: str = "wh",
    step: Array | None = None,
    min_distance: float | None = None,
    max_distance: float | None = None,
    megno: bool = False,
    transits: bool = False,
    *,
    hill_radii: float | None = None,
    escape_distance: float | None = None,
    orbit_crossing: bool = False,
    collisions: bool = True,
    step_factor: float | None = None,
    corrector: int | None = None,
    speed_of_light: float | None = None,
    energy_tolerance: float | None = None,
    snapshot_times: Array | None = None,
    rv_times: Array | None = None,
    output: Path | None = None,
    checkpoint: float | None = None,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Integrates each system forwards or backwards, until it reaches its end or an event stops it.

    Args:
        ensemble: An `Ensemble`, or one or several of `rebound.Simulation`.
        until: An absolute time, one for all systems or one each. It is reached exactly.
        method: "wh", "saba", "hermite" or "hermite-adaptive".
        step: One for all or one each. By default, from each system's fastest pericentre passage.
        min_distance: Stops a system when any two bodies come this close.
        max_distance: Stops it when a planet gets this far from the star.
        megno, transits: Whether to compute them.
        hill_radii: Stops it when two planets come within this many mutual Hill radii.
        escape_distance: Stops it when a planet beyond this distance is unbound and receding.
        orbit_crossing, collisions: Whether those stop it. Only bodies with radii collide.
        step_factor: The adaptive step, as a share of the shortest time scale of any pair.
        corrector: The order of "wh"'s symplectic corrector: 0, or odd from 3 to 11.
        speed_of_light: In the ensemble's units. It turns on relativistic precession.
        energy_tolerance: A relative energy error above this makes a result untrusted.
        snapshot_times, rv_times: When to record the states, and the star's radial velocity.
        output: An .h5 run file. Snapshots and transits then go there as they come, and not into the result.
            If the file holds this run unfinished, it goes on from its checkpoint.
        checkpoint: Seconds between checkpoints. By default 1, or more if they are slow to write.
    """
    arguments = locals()
    options = _options(
        {name: arguments[name] for name in (*_NUMBERS, *_FLAGS, *_ARRAYS, "method", "corrector")}
    )
    ensemble = as_ensemble(ensemble)
    require_numbers(float, checkpoint=checkpoint)
    execution = Call(parse_device(device), threads, progress).execution()
    fields = ensemble._native.integrate(_flat(until, "until"), options, output, checkpoint, execution)
    return make_result(fields, ensemble._kind)


def _observed(given: Path | Sequence[Array] | None, name: str, columns: str) -> NDArray[np.float64]:
    """(observation, 3)"""
    if given is None:
        return np.empty((0, 3))
    if isinstance(given, str | os.PathLike):
        return _core.read_observed(given, name == "transit_times").reshape(-1, 3)
    if not isinstance(given, tuple) or len(given) != 3:
        raise ValueError(f"{name} is a {type(given).__name__}; expected a file, or the tuple ({columns})")
    return np.stack(np.broadcast_arrays(*(_flat(column, name) for column in given)), axis=-1)


def fit(
    ensemble: Ensemble | Any,
    transit_times: Path | tuple[Array, Array, Array] | None = None,
    radial_velocities: Path | tuple[Array, Array, Array] | None = None,
    *,
    rv_offset: bool = False,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Integrates over the span of the observations, and gives each system's `chi_square`.

    Args:
        transit_times: (body, time, sigma), or a table of them. Each is matched to the nearest transit.
        radial_velocities: (time, velocity, sigma) in the ensemble's units, or a table of them.
        rv_offset: Whether to add to each system's velocities the constant that fits best.
        options: Those of `integrate`, from `method` to `rv_times`.
    """
    ensemble = as_ensemble(ensemble)
    times = _observed(transit_times, "transit_times", "body, time, sigma")
    whole_numbers(times[:, 0], "body")
    velocities = _observed(radial_velocities, "radial_velocities", "time, velocity, sigma")
    execution = Call(parse_device(device), threads, progress).execution()
    fields = ensemble._native.fit(times, velocities, bool(rv_offset), _options(options), execution)
    return make_result(fields, ensemble._kind)


def _axis_text(axis: Axis) -> str:
    if isinstance(axis, str):
        return axis
    return f"{axis[0]}={float(axis[1])!r}:{float(axis[2])!r}" + "".join(f":{count}" for count in axis[3:])


def stability_map(
    ensemble: Ensemble | Any,
    x: Axis,
    y: Axis,
    until: float | None = None,
    *,
    orbits: float | None = None,
    indicator: str = "megno",
    frame: str = "jacobi",
    system: int = 0,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> StabilityMap:
    """Integrates one system over a grid of two of its elements.

    Args:
        x, y: An element or "mass" with its body, the two ends and the count: ("a2", 1.2, 2.5, 200) or
            "inc1_deg=0:90".
        until, orbits: An absolute time, or a count of the system's shortest period. By default 1000 of those.
        indicator: "megno" or "survival".
        frame: In which the two elements vary and the others are held.
        options: Those of `integrate`. With no stop among them, a system stops at one mutual Hill radius, or
            when a planet is 20 times as far out as any starts.
    """
    ensemble = as_ensemble(ensemble)
    require_numbers(float, until=until, orbits=orbits)
    if until is not None and orbits is not None:
        raise ValueError("both until and orbits are given; expected one of them")
    axes = {"x": _axis_text(x), "y": _axis_text(y), "indicator": str(indicator), "frame": str(frame)}
    extent = {"system": operator.index(system), "until": until, "orbits": orbits}
    execution = Call(parse_device(device), threads, progress).execution()
    across, up, values, fields = ensemble._native.map({**axes, **extent}, _options(options), execution)
    wrap = ensemble._kind.wrap
    grid = values.reshape(len(up), len(across))
    return StabilityMap(wrap(across), wrap(up), wrap(grid), make_result(fields, ensemble._kind), axes)


def resume(
    path: Path,
    *,
    checkpoint: float | None = None,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Finishes the run in a file, to the bits of an unbroken one on the same back end and instruction set."""
    execution = Call(parse_device(device), threads, progress).execution()
    return make_result(_core.resume_run(path, checkpoint, execution), Kind())


def read_run(path: Path) -> Result:
    """A run file with all its snapshots and transits. An unfinished one is read as of its last checkpoint."""
    return make_result(_core.read_run(path, Call(CPU, None).execution()), Kind())


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if hasattr(value, "__len__") and not isinstance(value, str) else [value]


def query(
    path: Path,
    show: str | None = None,
    *,
    system: int | str | Sequence[int | str] | None = None,
    time: float | tuple[float | None, float | None] | None = None,
    body: int | Sequence[int] | None = None,
    event: Status | str | Sequence[Status | str] | None = None,
    frame: str | None = None,
    angles: str = "deg",
    elements: Sequence[str] | None = None,
) -> np.recarray[Any, Any]:
    """The rows of a run file that pass every filter, with the columns of `lanewise orbits query`.

    Args:
        show: "results", "events", "initial", "final", "snapshots", "transits" or "velocities". By default the
            events if `event` is given, or else the snapshots if there are any, or else the final states.
        system: Numbers or names.
        time: One time, or (earliest, latest), of which either may be None.
        event: Only the systems that ended in this way.
        frame, angles, elements: With a frame, states are given as these elements.
    """
    if elements is not None and frame is None:
        raise ValueError("elements are given with no frame; expected one, such as 'jacobi'")
    earliest, latest = time if isinstance(time, tuple | list) else (time, time)
    require_numbers(float, earliest=earliest, latest=latest)
    systems = _listed(system)
    given = {
        "show": _listed(show),
        "systems": whole_numbers([s for s in systems if not isinstance(s, str)], "system").astype(np.int64),
        "names": [s for s in systems if isinstance(s, str)],
        "bodies": whole_numbers(_listed(body), "body"),
        "events": [str(kind) for kind in _listed(event)],
        "earliest": earliest,
        "latest": latest,
        "frame": _listed(frame),
        "angles": [angles],
        "elements": _listed(elements),
    }
    blocks = _core.query_run(path, given, Call(CPU, None).execution())
    columns = [
        np.concatenate([np.array(b[name], str) if isinstance(b[name], list) else b[name] for b in blocks])
        for name in blocks[0]
    ]
    # An empty list of systems chooses none, whereas the library takes it for no filter.
    rows = 0 if system is not None and not systems else None
    layout = [(name, column.dtype) for name, column in zip(blocks[0], columns, strict=True)]
    return np.rec.fromarrays([column[:rows] for column in columns], dtype=layout)
