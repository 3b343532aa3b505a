"""Runs the manual's Python and command-line examples on small inputs, and follows its links."""

import itertools
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import manual_inputs
import pytest
from command_line import ROOT, run

PAGES = sorted(ROOT.glob("docs/*.md")) + sorted(ROOT.glob("README.md"))
# The examples that stand for long runs or large images are cut down.
SMALLER = {
    r"(--orbits |orbits=)1e\d": r"\g<1>20",
    r"orbits map -o": "orbits map --orbits 5 -o",
    r"--size 256": "--size 64",
    r'device="cuda"': 'device="auto"',
}


def examples(page, language):
    for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        for pattern, smaller in SMALLER.items():
            block = re.sub(pattern, smaller, block)
        yield block.replace("\\\n", "")


def commands(block):
    return [
        shlex.split(line, comments=True)[1:] for line in block.splitlines() if line.startswith("lanewise ")
    ]


def pages_with(find):
    return pytest.mark.parametrize("page", [page for page in PAGES if find(page)], ids=lambda page: page.stem)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        manual_inputs.write_files()
        if not shutil.which(generator := "ismrmrd_generate_cartesian_shepp_logan"):
            pytest.skip("ismrmrd-tools is not installed")
        subprocess.run([generator, "-m", "32", "-c", "2", "-o", "scan.h5"], check=True, capture_output=True)
    return folder


@pages_with(lambda page: any(map(commands, examples(page, "sh"))))
def test_the_commands_run(page, inputs):
    for block in examples(page, "sh"):
        shutil.copytree(inputs, Path(), dirs_exist_ok=True)
        for arguments in commands(block):
            run(*arguments)
            outputs = [name for flag, name in itertools.pairwise(arguments) if flag == "-o"]
            assert all(Path(name).exists() for name in outputs)


@pytest.fixture(scope="module")
def variables():
    return manual_inputs.variables()


@pages_with(lambda page: any(examples(page, "python")))
def test_the_python_runs(page, inputs, variables):
    shutil.copytree(inputs, Path(), dirs_exist_ok=True)
    common, special = variables
    ran = 0
    for block in examples(page, "python"):
        if ".cuda()" in block:  # a fragment of a training loop, whose calls the tests of autograd make
            continue
        if "import rebound" in block:
            pytest.importorskip("rebound")
        names = dict(common)
        for phrase, more in special.items():
            names |= more if phrase in block else {}
        exec(compile(block, page.name, "exec"), names)
        ran += 1
    assert ran > 0


@pytest.mark.skipif(not (ROOT / "src").is_dir(), reason="the repository is absent")
@pytest.mark.parametrize("page", PAGES + sorted(ROOT.glob("docs/*/*.md")), ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                name
            )
