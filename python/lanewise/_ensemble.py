"""Ensembles of planetary systems. The library keeps them on the host, whatever arrays they were made from."""

from __future__ import annotations

import operator
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._call import Call, require_numbers
from ._libraries import CPU, NUMPY, Array, library_of
from .io import Path

if TYPE_CHECKING:
    from numpy.typing import NDArray

ELEMENTS = (
    *("a", "period", "q", "e", "inc", "node", "peri", "peri_longitude"),
    *("mean_anomaly", "true_anomaly", "mean_longitude", "peri_time", "transit_time"),
)


def on_host(value: Array, name: str) -> NDArray[np.float64]:
    """The value as a NumPy array of float64, which may be the value itself."""
    library = library_of(value)
    array = library.accept(value, name)
    if library.is_complex(array):
        raise ValueError(f"{name} is complex; expected real numbers")
    if library is NUMPY:
        return np.asarray(array, np.float64)
    with Call(None, None) as call:
        view = call.borrow(library, array, "float64")
        flat = _core.gather(view, call.execution())
        call.wait()
    return flat.reshape(tuple(array.shape))


def whole_numbers(value: Array, name: str) -> NDArray[np.int32]:
    array = on_host(value, name)
    if not ((array == np.round(array)) & (np.abs(array) < 2**31)).all():
        raise ValueError(f"{name} holds {array.ravel()[:8]}; expected whole numbers")
    return array.astype(np.int32)


def _spread(array: NDArray[Any], shape: tuple[int, ...], name: str, axes: str) -> NDArray[Any]:
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(f"{name} has shape {array.shape}; expected {shape}, for {axes}") from None


@dataclass(frozen=True)
class Kind:
    """The library and the device of the caller's arrays."""

    package: str = "numpy"
    device: Any = None

    @staticmethod
    def of(*values: Array) -> Kind:
        for value in values:
            library = library_of(value)
            package = library.module.__name__
            if package == "jax":
                return Kind(package, next(iter(library.accept(value, "an array").devices())))
            if library is not NUMPY:
                return Kind(package, value.device if package == "torch" else value.device.id)
        return Kind()

    def wrap(self, array: NDArray[Any]) -> Array:
        module = sys.modules[self.package]
        if self.package == "torch":
            return module.tensor(array, device=self.device)
        if self.package == "cupy":
            with module.cuda.Device(self.device):
                return module.asarray(array)
        return module.device_put(array, self.device) if self.package == "jax" else array


def _common_fields(
    shape: tuple[int, int], mass: Array, radius: Array, bodies: Array, time: Array, gravity: float
) -> dict[str, Any]:
    require_numbers(float, G=gravity)
    times = on_host(time, "time")
    fields = {
        "mass": _spread(mass, shape, "mass", "(system, body)"),
        "time": times if times.size == 1 else _spread(times, shape[:1], "time", "(system,)"),
    }
    if radius is not None:
        fields["radius"] = _spread(on_host(radius, "radius"), shape, "radius", "(system, body)")
    if bodies is not None:
        fields["bodies"] = _spread(whole_numbers(bodies, "bodies"), shape[:1], "bodies", "(system,)")
    arrays = {name: np.ascontiguousarray(array) for name, array in fields.items()}
    return {**arrays, "systems": shape[0], "width": shape[1], "G": float(gravity)}


def _count_systems(*arrays: tuple[NDArray[Any], int]) -> int:
    """Each array comes with the rank at which its first axis counts systems."""
    return next((len(array) for array, rank in arrays if array.ndim == rank and len(array) != 1), 1)


class Ensemble:
    """Independent planetary systems, in any inertial frame and consistent units. It copies its arrays.

    Args:
        mass: (system, body). Body 0 is the star, and planets may be massless.
        pos, vel: (system, body, 3). An array without the system axis serves every system.
        G: The gravitational constant.
        time: One for all systems, or one each.
        radius: (system, body). Bodies with radii can collide.
        bodies: Each system's own number of bodies, where they differ. The rest is finite padding.

    Its arrays are read-only, and of the library and the device of those given. An ensemble that was
    unpickled has NumPy's.
    """

    def __init__(
        self,
        mass: Array,
        pos: Array,
        vel: Array,
        G: float = 1.0,
        time: Array = 0.0,
        *,
        radius: Array | None = None,
        bodies: Array | None = None,
    ) -> None:
        kind = Kind.of(pos, vel, mass)
        mass, pos, vel = on_host(mass, "mass"), on_host(pos, "pos"), on_host(vel, "vel")
        for name, array in (("pos", pos), ("vel", vel)):
            if array.ndim not in (2, 3) or array.shape[-2:] != (*pos.shape[-2:-1], 3):
                raise ValueError(f"{name} has shape {array.shape}; expected (system, body, 3)")
        shape = _count_systems((pos, 3), (vel, 3), (mass, 2)), pos.shape[-2]
        fields = _common_fields(shape, mass, radius, bodies, time, G)
        for name, array in (("pos", pos), ("vel", vel)):
            fields[name] = np.ascontiguousarray(_spread(array, (*shape, 3), name, "(system, body, 3)"))
        native = _core.Systems(fields)
        native.validate()
        self._adopt(native, kind)

    def _adopt(self, native: _core.Systems, kind: Kind) -> None:
        self._native = native
        self._kind = kind
        self._fields = native.fields()

    @classmethod
    def _of(cls, native: _core.Systems, kind: Kind | None = None) -> Ensemble:
        ensemble = cls.__new__(cls)
        ensemble._adopt(native, kind or Kind())
        return ensemble

    @classmethod
    def from_elements(
        cls,
        mass: Array,
        *,
        frame: str,
        angles: str,
        G: float = 1.0,
        time: Array = 0.0,
        radius: Array | None = None,
        bodies: Array | None = None,
        threads: int | None = None,
        **elements: Array,
    ) -> Ensemble:
        """Systems from orbital elements, each with its barycentre at rest at the origin.

        Args:
            mass: (system, body), with the star first.
            frame: "jacobi" (μ = G·ηᵢ, where ηᵢ is the mass out to planet i, as in REBOUND), "jacobi-wh"
                (μ = G·m₀·ηᵢ/ηᵢ₋₁, as in TTVFast), "astrocentric" or "heliocentric", or "barycentric".
            angles: "deg" or "rad".
            elements: Each broadcasts to (system, planet), and is 0 by default. One of `a`, `period` and `q`;
                `e`; `inc`; `node`; `peri` or `peri_longitude`; and one of `mean_anomaly`, `true_anomaly`,
                `mean_longitude`, `peri_time` and `transit_time`. REBOUND's `P`, `Omega`, `omega`, `pomega`,
                `M`, `f` and `l` are understood.
        """
        kind = Kind.of(*elements.values(), mass)
        mass = on_host(mass, "mass")
        if mass.ndim not in (1, 2) or mass.shape[-1] < 2:
            raise ValueError(f"mass has shape {mass.shape}; expected (system, body), with the star first")
        given = {name: on_host(value, name) for name, value in elements.items() if value is not None}
        systems, width = _count_systems((mass, 2), *((array, 2) for array in given.values())), mass.shape[-1]
        native = _core.Systems(_common_fields((systems, width), mass, radius, bodies, time, G))
        with Call(CPU, threads) as call:
            views = {
                name: call.borrow(
                    NUMPY, _spread(array, (systems, width - 1), name, "(system, planet)"), "float64"
                )
                for name, array in given.items()
            }
            native.set_elements(views, str(frame), str(angles), call.execution())
        return cls._of(native, kind)

    @classmethod
    def from_rebound(cls, simulations: Any) -> Ensemble:
        """From a `rebound.Simulation`, or several with the same G. Particle 0 is the star.

        Masses, states, radii and times are taken; integrators and additional forces are not.
        """
        every = [simulations] if hasattr(simulations, "particles") else list(simulations)
        if len({simulation.G for simulation in every}) != 1:
            raise ValueError(f"the simulations have G = {sorted({s.G for s in every})}; expected one value")
        counts = [getattr(simulation, "N_real", simulation.N) for simulation in every]
        table = np.zeros((len(every), max(counts), 8))
        for rows, simulation, count in zip(table, every, counts, strict=True):
            particles = simulation.particles
            rows[:count] = [(p.m, p.x, p.y, p.z, p.vx, p.vy, p.vz, p.r) for p in particles[:count]]
            if simulation.testparticle_type == 0 and 0 <= simulation.N_active < count:
                rows[simulation.N_active :, 0] = 0  # REBOUND's test particles pull on nothing
        return cls(
            table[..., 0],
            table[..., 1:4],
            table[..., 4:7],
            every[0].G,
            [simulation.t for simulation in every],
            radius=table[..., 7] if table[..., 7].any() else None,
            bodies=counts,
        )

    def to_rebound(self, system: int = 0) -> Any:
        """One system as a `rebound.Simulation`."""
        one = Ensemble._of(self[operator.index(system)]._native)
        simulation = __import__("rebound").Simulation()
        simulation.G, simulation.t = one.G, one.time[0]
        for body in range(one.bodies[0]):
            state = dict(
                zip(("x", "y", "z", "vx", "vy", "vz"), (*one.pos[0, body], *one.vel[0, body]), strict=True)
            )
            simulation.add(m=one.mass[0, body], r=0.0 if one.radius is None else one.radius[0, body], **state)
        return simulation

    def elements(
        self, frame: str, angles: str, names: Iterable[str] = ELEMENTS, *, threads: int | None = None
    ) -> dict[str, Array]:
        """The osculating elements, each (system, planet), under the names of `from_elements`.

        Those that an orbit lacks, as a hyperbola does a period, are NaN. Padding is 0.
        """
        wanted = [names] if isinstance(names, str) else list(names)
        arrays = self._native.elements(wanted, str(frame), str(angles), Call(CPU, threads).execution())
        shape = len(self), self._fields["width"] - 1
        return {
            name: self._kind.wrap(array.reshape(shape)) for name, array in zip(wanted, arrays, strict=True)
        }

    def after_orbits(self, count: float) -> Array:
        """For each system, the time at which its shortest period has passed `count` times."""
        return self._kind.wrap(self._native.after_orbits(float(count)))

    def write(self, path: Path) -> None:
        """Writes the states as .csv, .npy or Swarm-NG's .txt, whole or not at all."""
        self._native.write(path, Call(CPU, None).execution())

    def _array(self, name: str, *axes: int) -> Array:
        array = self._fields[name]
        shape = len(self), *axes
        return self._kind.wrap(np.broadcast_to(array if array.size == 1 else array.reshape(shape), shape))

    @property
    def mass(self) -> Array:
        """(system, body)"""
        return self._array("mass", self._fields["width"])

    @property
    def pos(self) -> Array:
        """(system, body, 3)"""
        return self._array("pos", self._fields["width"], 3)

    @property
    def vel(self) -> Array:
        """(system, body, 3)"""
        return self._array("vel", self._fields["width"], 3)

    @property
    def radius(self) -> Array | None:
        """(system, body), or None for points."""
        return self._array("radius", self._fields["width"]) if self._fields["radius"].size else None

    @property
    def time(self) -> Array:
        """(system,)"""
        return self._array("time")

    @property
    def bodies(self) -> Array:
        """(system,): each one's own number."""
        if self._fields["bodies"].size:
            return self._array("bodies")
        return self._kind.wrap(np.full(len(self), self._fields["width"], np.int32))

    @property
    def G(self) -> float:
        """The gravitational constant."""
        return float(self._fields["G"])

    @property
    def names(self) -> list[str] | None:
        """Of the systems, if their file named them."""
        return list(self._fields["names"]) or None

    @property
    def body_names(self) -> NDArray[np.str_] | None:
        """(system, body), if the file named them."""
        names = self._fields["body_names"]
        return np.array(names).reshape(len(self), -1) if names else None

    @property
    def ids(self) -> NDArray[np.int64] | None:
        """Those of a Swarm-NG file."""
        return np.array(self._fields["ids"]) if self._fields["ids"].size else None

    @property
    def notes(self) -> list[str]:
        """What the file's reader decided or left out."""
        return list(self._fields["notes"])

    def __len__(self) -> int:
        return int(self._fields["systems"])

    def __getitem__(self, systems: int | slice | Sequence[int] | Array) -> Ensemble:
        """The systems at an index, a slice, a list of indices or a mask."""
        if library_of(systems) is not NUMPY:
            is_mask = "bool" in str(getattr(systems, "dtype", ""))
            systems = on_host(systems, "the index").astype(bool if is_mask else np.int64)
        indices = np.ascontiguousarray(np.arange(len(self), dtype=np.int64)[systems])
        return Ensemble._of(self._native.select(indices), self._kind)

    def __getstate__(self) -> dict[str, Any]:
        return self._fields

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self._adopt(_core.Systems(fields), Kind())

    def __repr__(self) -> str:
        return f"<Ensemble of {len(self)} x {self._fields['width']} bodies, G = {self.G:g}>"


def as_ensemble(value: Any) -> Ensemble:
    """An ensemble, or REBOUND's simulations as one."""
    if isinstance(value, Ensemble):
        return value
    first = value[0] if isinstance(value, list | tuple) and value else value
    if not hasattr(first, "particles"):
        raise ValueError(
            f"the systems are a {type(value).__name__}; expected an Ensemble or a rebound.Simulation"
        )
    return Ensemble.from_rebound(value)
