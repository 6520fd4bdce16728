-- An environment and properties for air_conditioner.c.
--   micafuzz explore air-conditioner.elf --spec air_conditioner.lua --search grey --length 5

timing { step = "50ms" }

input("button", function(is_down) set_pin("PD0", is_down) end)
input("temperature", {
  with = range(17, 23),
  start = 20,
  perform = function(degrees) set_adc(1, degrees * 10 + 5) end,
})

output("running", function() return led.green end)
output("heating", function() return led.red end)
output("cooling", function() return led.yellow end)

define("cold", "temperature < 19")
define("hot", "temperature > 21")

-- So it never jumps from cold to hot.
constraint("abs(temperature - previous(temperature)) <= 1")
constraint("not (button and previous(button))")

property("heats when cold", "implies(running and cold, heating and not cooling)")
property("cools when hot", "implies(running and hot, cooling and not heating)")
property("the heater has stopped before it is hot", "implies(hot, not previous(heating))")

-- For the grey box. They are checked on the firmware too.
assume("the button toggles", "running == (previous(running) ~= button)")
assume("heats only when on and cold", "implies(heating, running and cold)")
assume("cools only when on and hot", "implies(cooling, running and hot)")
