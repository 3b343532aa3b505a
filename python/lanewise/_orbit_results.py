"""What a run of planetary systems gives."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._ensemble import Ensemble, Kind, on_host
from ._libraries import Array
from .io import Path

if TYPE_CHECKING:
    from numpy.typing import NDArray

_TRANSIT = np.dtype(
    [("system", "i8"), ("body", "i4"), ("epoch", "i4"), ("time", "f8"), ("separation", "f8"), ("speed", "f8")]
)


class Status(enum.IntEnum):
    """Why a system stopped."""

    finished = 0
    unreliable = 1
    """It reached the end, but with too large an energy error or an unresolved passage."""
    encounter = 2
    collision = 3
    ejection = 4
    orbit_crossing = 5
    numerical_failure = 6
    """Its state is NaN."""
    running = 7
    """In a run file that is not finished."""
    disabled = 255
    """By its Swarm-NG file."""

    def __str__(self) -> str:
        return self.name


_STATUSES = np.empty(256, object)
for _status in Status:
    _STATUSES[_status] = _status


@dataclass(frozen=True, eq=False)
class Snapshots:
    """A row for each system and time: by system, and then in the order of the run.

    Attributes:
        system, time: (row,)
        pos, vel: (row, body, 3)
    """

    system: Array
    time: Array
    pos: Array
    vel: Array
    _source: Ensemble = field(repr=False)

    def __len__(self) -> int:
        return len(self.time)

    def _on_host(self) -> dict[str, Any]:
        rows = {
            name: np.ascontiguousarray(on_host(getattr(self, name), name)) for name in ("time", "pos", "vel")
        }
        return {**rows, "system": on_host(self.system, "system").astype(np.int64)}

    @property
    def ensemble(self) -> Ensemble:
        """A system for each row, whose `elements` are those of the snapshots."""
        rows = self._on_host()
        fields = self._source[rows["system"]]._fields
        return Ensemble._of(_core.Systems({**fields, **rows}), self._source._kind)


@dataclass(frozen=True, eq=False)
class Result:
    """Unless it says otherwise, an array has one element for each system and is of the ensemble's library.

    Attributes:
        ensemble: The systems as they stopped, in the frame in which they were given.
        time: When each stopped.
        status: A NumPy array of `Status`.
        status_code: Their numbers.
        event_bodies: (system, 2): the bodies of the event that stopped a system, or -1.
        trusted: False where the status is `unreliable` or `numerical_failure`, or would be but for an event.
        energy_error, angular_momentum_error: Relative, between the start and the stop.
        megno: The time average ⟨Y⟩, which tends to 2 for regular motion. None unless asked for.
        step, steps: The step, or the adaptive one's mean, and how many were taken.
        radial_velocity: (system, time): minus the star's barycentric vz. NaN at times outside the run.
        chi_square: From `fit` alone. Infinite for a system that stopped early.
        transits: NumPy records of system, body, epoch (from 0), time, and the separation and speed on the
            sky, for an observer at +z. Empty unless asked for, and if they went to a run file.
        snapshots: Likewise.
        utilisation: The share of the lanes' steps that advanced a system.
        device: Where the work ran.
    """

    ensemble: Ensemble
    time: Array
    status: NDArray[np.object_]
    status_code: Array
    event_bodies: Array
    trusted: Array
    energy_error: Array
    angular_momentum_error: Array
    megno: Array | None
    step: Array
    steps: Array
    radial_velocity: Array | None
    chi_square: Array | None
    transits: np.recarray[Any, Any]
    snapshots: Snapshots
    utilisation: float
    device: str

    def plot(
        self,
        path: Path,
        show: str = "orbits",
        *,
        system: int = 0,
        bodies: Sequence[int] = (),
        frame: str = "jacobi",
    ) -> None:
        """Draws one system in a .png or .svg file.

        Args:
            show: "orbits"; "ttv", which needs transits; or an element's name, which needs snapshots.
            bodies: Which planets. By default, all.
            frame: Of the element.
        """
        records = {
            **self.snapshots._on_host(),
            "transits": np.ascontiguousarray(self.transits).view(np.uint8),
        }
        _core.plot_system(path, self.ensemble._native, records, show, system, list(bodies), frame)

    def __repr__(self) -> str:
        codes, counts = np.unique(self.status.astype(np.uint8), return_counts=True)
        ends = ", ".join(f"{count} {Status(code).name}" for code, count in zip(codes, counts, strict=True))
        return f"<Result of {len(self.ensemble)} systems: {ends}>"


def make_result(fields: dict[str, Any], kind: Kind) -> Result:
    ensemble = Ensemble._of(fields["ensemble"], kind)
    systems, width = len(ensemble), ensemble._fields["width"]

    def optional(name: str, *axes: int) -> Array | None:
        return kind.wrap(fields[name].reshape(systems, *axes)) if fields[name].size else None

    return Result(
        ensemble=ensemble,
        time=kind.wrap(np.broadcast_to(ensemble._fields["time"], systems).copy()),
        status=_STATUSES[fields["status"]],
        status_code=kind.wrap(fields["status"]),
        event_bodies=kind.wrap(fields["event_bodies"].reshape(systems, 2)),
        trusted=kind.wrap(fields["trusted"].view(bool)),
        energy_error=kind.wrap(fields["energy_error"]),
        angular_momentum_error=kind.wrap(fields["angular_momentum_error"]),
        megno=optional("megno"),
        step=kind.wrap(fields["step"]),
        steps=kind.wrap(fields["steps"]),
        radial_velocity=optional("radial_velocity", -1),
        chi_square=optional("chi_square"),
        transits=fields["transits"].view(_TRANSIT).view(np.recarray),
        snapshots=Snapshots(
            kind.wrap(fields["snapshot_system"]),
            kind.wrap(fields["snapshot_time"]),
            kind.wrap(fields["snapshot_pos"].reshape(-1, width, 3)),
            kind.wrap(fields["snapshot_vel"].reshape(-1, width, 3)),
            ensemble,
        ),
        utilisation=fields["utilisation"],
        device=fields["device"],
    )


@dataclass(frozen=True, eq=False)
class StabilityMap:
    """What `stability_map` returns.

    Attributes:
        x, y: The values along the axes.
        values: (y, x): MEGNO, which is NaN unless the system finished; or the time that it lasted.
        result: Of the systems, in the same order.
    """

    x: Array
    y: Array
    values: Array
    result: Result
    _axes: dict[str, Any] = field(repr=False)

    def plot(self, path: Path) -> None:
        """Draws the map, with its axes and colour bar, in a .png or .svg file."""
        _core.plot_map(path, self._axes, np.ascontiguousarray(on_host(self.values, "values")))
