-- For TinyOS 1.x's Oscilloscope: the sample count rises by ten a packet.
--   micafuzz fuzz Oscilloscope.elf --spec tinyos_oscilloscope.lua --time 3s --assume any --runs 5000

isolate() -- a message from the PC could set the count to 0

local rises = requirement("the sample count rises by ten a packet")
local last = 0

on("serial", function(packet)
  local count = packet.u16(2) or -1
  rises(count == (last + 10) % 0x10000, ("%d came after %d"):format(count, last))
  last = count
end)
