-- For TinyOS 1.x's CntToRfm: the counter rises by one a packet.
--   micafuzz run CntToRfm.elf --spec tinyos_cnt_to_rfm.lua --time 10s

local rises = requirement("the counter rises by one a packet")
local last

on("radio", function(packet)
  local counter = packet.u8(0)
  if last then rises(counter == (last + 1) % 256, ("%d came after %d"):format(counter, last)) end
  last = counter
end)
