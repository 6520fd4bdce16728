-- For TinyOS 1.x's Oscilloscope: the sample count rises by ten a packet.
--   micafuzz fuzz Oscilloscope.elf --spec tinyos_oscilloscope.lua --time 4s

local rises = requirement("the sample count rises by ten a packet")
local last = 0

on("serial", function(packet)
  local count = packet.u16(2)
  rises(count == (last + 10) % 0x10000, ("%d came after %d"):format(count, last))
  last = count
end)
