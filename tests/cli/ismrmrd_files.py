"""Writes ISMRMRD files with the format's own Python package."""

import ismrmrd
import numpy as np

PATIENT = "Erika Mustermann"


def space(name, matrix, field_of_view):
    def axes(values):
        return "".join(f"<{axis}>{value}</{axis}>" for axis, value in zip("xyz", values, strict=True))

    sizes = f"<matrixSize>{axes(matrix)}</matrixSize><fieldOfView_mm>{axes(field_of_view)}</fieldOfView_mm>"
    return f"<{name}>{sizes}</{name}>"


def write_scan(
    records, encoded, recon=None, *, voxel=(2, 3, 5), recon_voxel=None, centre=None, kind="cartesian"
):
    """Writes scan.h5."""
    encoded, recon = (*encoded, 1)[:3], (*(recon or encoded), 1)[:3]
    limits = f"<kspace_encoding_step_1><center>{centre}</center></kspace_encoding_step_1>" if centre else ""
    header = f"""<?xml version="1.0"?><ismrmrdHeader xmlns="http://www.ismrm.org/ISMRMRD">
        <subjectInformation><patientName>{PATIENT}</patientName></subjectInformation><encoding>
        {space("encodedSpace", encoded, np.multiply(encoded, voxel))}
        {space("reconSpace", recon, np.multiply(recon, recon_voxel or voxel))}
        <encodingLimits>{limits}</encodingLimits><trajectory>{kind}</trajectory></encoding></ismrmrdHeader>"""
    with ismrmrd.Dataset("scan.h5", create_if_needed=True) as dataset:
        dataset.write_xml_header(header)
        for acquisition in records:
            dataset.append_acquisition(acquisition)


def record(data, line=0, partition=0, *, flags=(), trajectory=None, counters=None, **fields):
    """`data` is (coil, sample)."""
    if trajectory is not None:
        trajectory = np.ascontiguousarray(trajectory, np.float32)
    fields.setdefault("center_sample", data.shape[1] // 2)
    acquisition = ismrmrd.Acquisition.from_array(
        np.ascontiguousarray(data, np.complex64), trajectory, **fields
    )
    acquisition.idx.kspace_encode_step_1 = line
    acquisition.idx.kspace_encode_step_2 = partition
    for name, value in (counters or {}).items():
        setattr(acquisition.idx, name, value)
    for flag in flags:
        acquisition.set_flag(getattr(ismrmrd, f"ACQ_IS_{flag}"))
    return acquisition


def lines(kspace, **options):
    """The records of (coil, x, y) or (coil, x, y, z)."""
    return [record(kspace[(..., *step)], *step, **options) for step in np.ndindex(kspace.shape[2:])]
