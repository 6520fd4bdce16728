"""examples/flow_meter: its tests pass, the search finds its race through them, and nothing after the repair."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import micafuzz


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "flow meter"
    source = Path(__file__).parents[2] / "examples" / "flow_meter"
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("build"))
    subprocess.run(["make", "--silent", "-C", folder], check=True)
    return folder


def command(project, verb, firmware, *options):
    words = [os.environ["MICAFUZZ"], verb, firmware, "--scenario", "bench.scenario", "--spec", "tests.lua", *options]
    return subprocess.run(words, cwd=project, capture_output=True, text=True)


def test_from_lua(project):
    assert "3 passed, 0 failed" in command(project, "test", "build/flow_meter.elf").stdout
    search = command(project, "fuzz", "build/flow_meter.elf", "--runs", "500")
    assert search.returncode == 1
    assert "make flow_meter.ino:19-20 atomic against INT0" in search.stdout
    repaired = command(project, "fuzz", "build/flow_meter-fixed.elf", "--runs", "10000", "--out", "repaired")
    assert repaired.returncode == 0, repaired.stdout
    assert re.search("10000 runs .* 0 findings", repaired.stdout)


def test_from_pytest(project, pytester):
    pytester.runpytest_subprocess(project).assert_outcomes(passed=3)
    search = pytester.runpytest_subprocess(project, "--micafuzz-fuzz")
    search.assert_outcomes(passed=2, failed=1)
    assert "a handler changed pulses" in search.stdout.str()
    case_file = re.search(r"case: (.*)", search.stdout.str())[1]
    assert micafuzz.replay(case_file).variable == "pulses"
    repaired = project / "build" / "flow_meter-fixed.elf"
    result = pytester.runpytest_subprocess(project, "--micafuzz-fuzz", f"--micafuzz-firmware={repaired}")
    result.assert_outcomes(passed=3)


def test_a_board_needs_firmware(pytester):
    result = pytester.runpytest_subprocess(pytester.makepyfile("def test_it(board): pass"))
    result.assert_outcomes(errors=1)
    assert "name the firmware" in result.stdout.str()
