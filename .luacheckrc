std = "lua54"
max_line_length = 120

files["spec/runtime"] = { read_globals = { "call_native", "is_halted", "weakness_key" } }

-- The words of docs/specifications.md that the examples use.
local specification = {
  globals = { "pin" },
  read_globals = {
    "check_equal", "expect_pin", "expect_uart", "part", "read_line", "send_uart", "test", "value", "wait",
    "accepting", "action", "assume", "call", "choose", "constraint", "contract", "define", "enum", "filter", "group",
    "input", "invariant", "isolate", "led", "model", "mote", "observable", "observe", "on", "output", "property",
    "purpose", "range", "reaction", "requirement", "scenario", "set_adc", "set_pin", "stimulus", "stub", "timing",
    "type_invariant", "var",
  },
}
for _, folder in ipairs({ "examples", "firmware/specified", "tests/samples" }) do
  files[folder] = specification
end
