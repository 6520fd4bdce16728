from pathlib import Path

import pytest

HERE = Path(__file__).parent

pytestmark = pytest.mark.micafuzz(
    HERE / "build" / "flow_meter.elf",
    board="uno",
    parts=[f'"{HERE}/tmp102.lua"', "pulses name=turbine pin=D2 frequency=700Hz count=0"],
)


@pytest.mark.parametrize("degrees", [-12.5, 85])
def test_it_reports_the_temperature(board, degrees):
    board.set_part("tmp102", temperature=degrees)
    board.send_uart("temperature\n")
    assert board.read_line(within="50ms") == f"{degrees:.1f} C"


def test_it_counts_each_pulse(board):
    board.set_part("turbine", count=20)
    board.wait("50ms")
    board.send_uart("total\n")
    board.expect_uart("20 pulses", within="50ms")
