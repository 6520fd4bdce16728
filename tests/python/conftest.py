import subprocess
from pathlib import Path

import pytest

import micafuzz

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session")
def console(tmp_path_factory):
    elf = tmp_path_factory.mktemp("firmware") / "console.elf"
    source = Path(__file__).parent.parent / "support" / "console.c"
    subprocess.run(["avr-gcc", "-mmcu=atmega328p", "-Os", "-gdwarf-4", source, "-o", elf], check=True)
    return elf


@pytest.fixture
def uno(console):
    return micafuzz.Simulation(console, board="uno", parts=["24c256 address=0x50", "led name=lamp pin=D13"])
