-- A thermometer on the TWI, whose register 0 has sixteenths of a degree in its top twelve bits.
local pointer, unsent = 0, {}

part {
  twi = 0x48,
  values = { temperature = { default = 25, least = -55, most = 127 } },

  twi_start = function(is_read)
    local register = pointer == 0 and math.floor(value.temperature * 16) << 4 or 0
    unsent = is_read and { register >> 8, register } or {}
  end,
  twi_write = function(byte) pointer = byte & 3 end,
  twi_read = function() return table.remove(unsent, 1) end,
}
