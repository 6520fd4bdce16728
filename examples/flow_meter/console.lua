-- Shared by all tests of the command line.
local console = {}

function console.ask(command)
  send_uart(command .. "\n")
  return read_line("50ms")
end

return console
