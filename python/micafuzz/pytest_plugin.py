"""Fixtures for boards. With --micafuzz-fuzz, a test that passes is also run under other interrupt schedules."""

import re
import warnings
from typing import Any, Callable, Generator

import pytest

from .simulation import Simulation

_BOARDS = pytest.StashKey[list[Simulation]]()


class SearchDoubt(UserWarning):
    """Why a clean search says less than it seems to."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("micafuzz")
    group.addoption("--micafuzz-firmware", metavar="FILE", help="for the fixture `board`, in place of the marker's")
    group.addoption("--micafuzz-fuzz", action="store_true", help="search the schedules of each test that passes")
    group.addoption("--micafuzz-runs", metavar="N", type=int, default=500, help="of each search (default: 500)")
    group.addoption("--micafuzz-out", metavar="DIR", default="micafuzz-out", help="gets a folder for each search")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "micafuzz(firmware, **options): the Simulation that the fixture `board` gives")


@pytest.fixture
def make_board(request: pytest.FixtureRequest) -> Callable[..., Simulation]:
    """Takes the arguments of micafuzz.Simulation, and gives one that --micafuzz-fuzz knows of."""
    boards = request.node.stash.setdefault(_BOARDS, [])

    def make(*arguments: Any, **options: Any) -> Simulation:
        board = Simulation(*arguments, **options)
        boards.append(board)
        return board

    return make


@pytest.fixture
def board(request: pytest.FixtureRequest, make_board: Callable[..., Simulation]) -> Simulation:
    """A board that has just been switched on, as the markers `micafuzz` describe it. The closest has the last word."""
    options: dict[str, Any] = {}
    for marker in reversed(list(request.node.iter_markers("micafuzz"))):
        options.update(zip(["firmware"], marker.args), **marker.kwargs)
    options["firmware"] = request.config.getoption("--micafuzz-firmware") or options.get("firmware")
    if not options["firmware"]:
        pytest.fail('name the firmware: @pytest.mark.micafuzz("main.elf"), or --micafuzz-firmware', pytrace=False)
    return make_board(**options)


def _search(item: pytest.Item, board: Simulation, number: int) -> list[str]:
    folder = re.sub(r"[^\w.-]+", "-", item.nodeid).strip("-.") + (f"-{number + 1}" if number else "")
    out = item.config.invocation_params.dir / item.config.getoption("--micafuzz-out") / folder
    result = board.fuzz(out, item.name, runs=item.config.getoption("--micafuzz-runs"))
    for doubt in result.doubts:
        warnings.warn(SearchDoubt(doubt))
    return [f"{each.failure.kind} (assumes {each.assumes})\n{each.story}\n  case: {each.case_file}"
            for each in result.failures]


@pytest.hookimpl(hookwrapper=True)  # type: ignore  # Debian 12's pluggy has no types
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, None, None]:
    def search_all() -> None:
        boards: list[Simulation] = item.stash.get(_BOARDS, [])
        stories = [story for number, board in enumerate(boards) for story in _search(item, board, number)]
        if stories:
            pytest.fail("under another interrupt schedule: " + "\n\n".join(stories), pytrace=False)

    if call.when == "call" and call.excinfo is None and item.config.getoption("--micafuzz-fuzz"):
        call.excinfo = pytest.CallInfo.from_call(search_all, "call", reraise=KeyboardInterrupt).excinfo
    yield
