import os
import signal
import threading

import pytest

import micafuzz


def test_it_keeps_what_the_uart_has_sent(uno):
    uno.send_uart("?")
    assert uno.expect_uart("77", within="50ms") == b"77"
    uno.send_uart("++" + "." * 12)
    assert [uno.read_line(), uno.read_line()] == ["", "78"]
    assert uno.read_uart() == b"79\r\n"


def test_each_trouble_has_its_exception(console, uno):
    uno.send_uart(b"?")
    with pytest.raises(micafuzz.ExpectationFailed, match=r"did not get b'78' .* received b'77\\r\\n'"):
        uno.expect_uart("78", within=0.005)
    with pytest.raises(micafuzz.Error, match="answer"):
        uno.read("anser")
    with pytest.raises(micafuzz.Error, match="24c256"):
        micafuzz.Simulation(console, board="uno", parts=["24c265"])
    with pytest.raises(micafuzz.FirmwareFailed, match="abort"):
        uno.send_uart("a")
        uno.expect_uart("77777")


def test_pins_and_parts(uno):
    uno.wait("2ms")
    assert uno.measure_pin("D9", "10ms") == (1000, 0.25)
    uno.set_pin("D2", True)
    uno.expect_pin("D13", True, within="1ms")
    uno.set_pin("D2", False)
    assert uno.wait_for(lambda event: event.type == "part" and event.text == "off").source == "lamp"
    assert not uno.pin("PB5")


def test_a_snapshot_goes_back_in_the_recording_too(uno):
    uno.wait("1ms")
    before = uno.snapshot()
    uno.write("answer", 300)
    uno.restore(before)
    assert uno.read_int("answer") == 77
    assert uno.as_lua("x") == 'test("x", function()\n  wait(16000)\nend)\n'


def test_the_recording_passes_as_a_test_in_lua(console, uno, tmp_path):
    uno.wait("1ms")
    uno.write("answer", 300)
    uno.set_adc("A0", "1.25V")
    uno.write_eeprom(0, [9])
    uno.send_uart('?v"\\\xff')
    uno.expect_uart("300\r\n256")
    uno.reset()
    uno.send_uart("e")
    uno.expect_uart("9\r\n")
    spec = tmp_path / "recorded.lua"
    spec.write_text(uno.as_lua("same") + uno.as_lua("other").replace("256", "255"))
    results = micafuzz.run_tests(console, spec, board="uno")
    assert results["same"] is None
    assert "did not get" in results["other"].summary


# The timer's thread only runs if the call has let go of the GIL.
@pytest.mark.parametrize("searches", [False, True])
def test_ctrl_c_ends_a_long_call(console, uno, tmp_path, searches):
    uno.watch_pin("D9")
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        if searches:
            micafuzz.fuzz(console, board="uno", time="20ms", budget="1h", out=tmp_path)
        else:
            uno.wait("20h")
    assert not uno.finished


def test_progress_can_end_a_search(console, tmp_path):
    result = micafuzz.fuzz(console, board="uno", time="20ms", budget="1h", out=tmp_path, progress=lambda _: False)
    assert any("cut short" in doubt for doubt in result.doubts)
