"""Runs the benchmarks beside their peers, and prints each figure with its target."""

from __future__ import annotations

import argparse
import importlib
from pathlib import Path


def main() -> None:
    files = sorted(Path(__file__).parent.glob("*.py"))
    known = [file.stem for file in files if "\ndef measure(" in file.read_text()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "topics", nargs="*", help=f"any of {', '.join(known)}; by default all. corners:fft names one feature"
    )
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--threads", type=int, default=1, help="for Lanewise and its peers alike")
    arguments = parser.parse_args()
    for request in arguments.topics or known:
        topic, *features = request.split(":")
        if topic not in known or (features and topic != "corners"):
            parser.error(f"unknown topic '{request}'")
        print(f"== {topic} on {arguments.device}, {arguments.threads} thread(s)", flush=True)
        for row in importlib.import_module(topic).measure(arguments.device, arguments.threads, *features):
            print(row, flush=True)


if __name__ == "__main__":
    main()
