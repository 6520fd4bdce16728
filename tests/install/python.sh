#!/usr/bin/env bash
# The installed package finds its library by itself, and pytest finds the plugin.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

build_firmware
cat >test_it.py <<'END'
def test_it(board):
    board.wait_for(lambda event: event.type == "uart")
END
export PYTHONPATH=$prefix/lib/python3/dist-packages
expect 0 /usr/bin/python3 -m pytest --micafuzz-firmware=stopwatch.elf
holds output '1 passed'
[[ -f $PYTHONPATH/micafuzz/py.typed && -f $PYTHONPATH/micafuzz/_native.pyi ]] || fail "the types are not installed"
