return {
  once_lit = function()
    expect_pin("D13", true, "3ms")
    return part("24c02").contents:sub(1, 6)
  end,
}
