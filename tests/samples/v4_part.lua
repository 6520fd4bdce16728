part {
  outputs = { "out" },
  values = { high = false },
  key_changed = function() pin.out = value.high end,
}
