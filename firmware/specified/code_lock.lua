-- A model of code_lock.c.
--   micafuzz generate code-lock.elf --spec code_lock.lua --method w

model { matched = 0 } -- keys of LEFT RIGHT RIGHT

local function pressing(key)
  return function()
    local sounds = { [enum.CLICK] = "click", [enum.BUZZ] = "buzz", [enum.CHIME] = "chime" }
    return sounds[call("press", enum[key])]
  end
end

action("left", { effect = { matched = 1 }, answer = "'click'", perform = pressing("LEFT") })
action("right", {
  effect = { matched = "if_else(matched == 1 or matched == 2, matched + 1, 0)" },
  answer = "'click'",
  perform = pressing("RIGHT"),
})
action("enter", {
  effect = { matched = 0 },
  answer = "if_else(matched == 3, 'chime', 'buzz')",
  perform = pressing("ENTER"),
})

purpose("ready to open", "matched == 3")
