"""Writes Siemens twix files, as software VD to XA lays them out."""

import struct
from pathlib import Path

import numpy as np

PATIENT = {"tPatientName": "Mustermann^Erika", "PatientID": "4711-0815", "PatientBirthDay": "19640812"}
FLAGS = {
    "ACQEND": 0,
    "RTFEEDBACK": 1,
    "HPFEEDBACK": 2,
    "SYNCDATA": 5,
    "RAWDATACORRECTION": 10,
    "REFPHASESTABSCAN": 14,
    "PHASESTABSCAN": 15,
    "PHASCOR": 21,
    "PATREFSCAN": 22,
    "PATREFANDIMASCAN": 23,
    "REFLECT": 24,
    "NOISEADJSCAN": 25,
    "SLICE_ACCEL_REFSCAN": 38,
    "RETRO_LASTPHASE": 45,
    "RETRO_DUMMYSCAN": 51,
}
COUNTERS = ["Lin", "Ave", "Sli", "Par", "Eco", "Phs", "Rep", "Set", "Seg", "Ida", "Idb", "Idc", "Idd", "Ide"]


def readout(
    data, *, flags=(), centre=None, position=(0, 0, 0), quaternion=(1, 0, 0, 0), length=0, **counters
):
    """`data` is (coil, sample), and `centre` the sample, line and partition at the centre of k-space."""
    coils, samples = data.shape
    centre = (*(centre or (samples // 2,)), 0, 0)
    header = bytearray(192)
    struct.pack_into("<I", header, 0, length)
    struct.pack_into("<Q2H", header, 40, sum(1 << FLAGS[flag] for flag in flags), samples, coils)
    struct.pack_into("<14H", header, 52, *(counters.get(name, 0) for name in COUNTERS))
    struct.pack_into("<H", header, 84, centre[0])
    struct.pack_into("<2H7f", header, 96, *centre[1:3], *position, *quaternion)
    channels = (struct.pack("<24xH6x", coil) + data[coil].astype("<c8").tobytes() for coil in range(coils))
    return bytes(header) + b"".join(channels)


def lines(kspace, centre=None, **options):
    """The readouts of (coil, x, y) or (coil, x, y, z)."""
    centre = centre or tuple(length // 2 for length in kspace.shape[1:])
    return [
        readout(
            kspace[(..., *step)], centre=centre, **dict(zip(("Lin", "Par"), step, strict=False)), **options
        )
        for step in np.ndindex(kspace.shape[2:])
    ]


def protocol(base, phase_lines, voxel=(2, 2, 5), **others):
    """Dots in `others`' keys are written as two underscores."""
    return {
        "sKSpace.lBaseResolution": base,
        "sKSpace.lPhaseEncodingLines": phase_lines,
        "sKSpace.ucDimension": "0x2",
        "sKSpace.lPartitions": 64,
        "sSliceArray.asSlice[0].dReadoutFOV": base * voxel[0],
        "sSliceArray.asSlice[0].dPhaseFOV": phase_lines * voxel[1],
        "sSliceArray.asSlice[0].dThickness": voxel[2],
        "sRXSPEC.alDwellTime[0]": 2500,
        "alTR[0]": 30000,
        "alTE[0]": 4000,
        "alTE[1]": 9500,
    } | {key.replace("__", "."): value for key, value in others.items()}


def measurement(readouts, settings, *, name="gre", software="syngo MR E11", config=""):
    texts = PATIENT | {"SoftwareVersions": software, "tPatientPosition": "HFS"}
    config += "".join(f'<ParamString."{key}">  {{ "{text}"  }}\n' for key, text in texts.items())
    listed = "".join(f"{key}\t = \t{value}\n" for key, value in settings.items())
    buffers = {"Config": config, "MeasYaps": f"### ASCCONV BEGIN ###\n{listed}### ASCCONV END ###\n"}
    body = b"".join(
        key.encode() + struct.pack("<xI", len(text)) + text.encode() for key, text in buffers.items()
    )
    body += bytes(-(len(body) + 8) % 32)
    end = readout(np.zeros((0, 0)), flags=["ACQEND"], length=352) + bytes(160)
    return name, struct.pack("<2I", len(body) + 8, len(buffers)) + body + b"".join(readouts) + end


def write_twix(*measurements, path="scan.dat"):
    table, body = struct.pack("<2I", 0, len(measurements)), b""
    for name, content in measurements:
        patient = PATIENT["tPatientName"].encode()
        table += struct.pack("<2I2Q64s64s", 1, 1, 10240 + len(body), len(content), patient, name.encode())
        body += content + bytes(-len(content) % 512)
    Path(path).write_bytes(table.ljust(10240, b"\0") + body)
