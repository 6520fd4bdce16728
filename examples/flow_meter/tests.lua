local console = require("console")

test("it reports the temperature", function()
  part("tmp102").temperature = -12.5
  check_equal(console.ask("temperature"), "-12.5 C")
end)

test("it counts each pulse", function()
  part("turbine").count = 20
  wait("50ms")
  check_equal(console.ask("total"), "20 pulses")
  check_equal(console.ask("clear"), "ok")
  check_equal(console.ask("total"), "0 pulses")
end)

test("it outlives a line that is too long", function()
  send_uart(("x"):rep(40) .. "\n")
  expect_uart("unknown command\r\n", "50ms")
  check_equal(console.ask("total"), "0 pulses")
end)
