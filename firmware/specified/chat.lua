-- A model of chat.c: each sender's lines reach the two others in order, and never the sender.
--   micafuzz explore --spec chat.lua
--   micafuzz generate chat.elf chat.elf chat.elf --spec chat.lua

local MEMBERS, LINES = { 0, 1, 2 }, 2

-- said[sender] counts lines, and so does heard[sender][receiver]. A line's text is its number.
local function zeros() return { [0] = 0, 0, 0 } end
model { said = zeros(), heard = { [0] = zeros(), zeros(), zeros() } }

timing { boot = "50ms" }

action("say", {
  with = { sender = MEMBERS },
  effect = function(p, m) m.said[p.sender] = m.said[p.sender] + 1 end,
  answer = true,
  perform = function(p, m) return mote(p.sender).call("chat_say", m.said[p.sender]) end,
})

observable("deliver", {
  with = { sender = MEMBERS, receiver = MEMBERS, text = range(1, LINES) },
  when = function(p, m)
    return p.receiver ~= p.sender and p.text == m.heard[p.sender][p.receiver] + 1 and p.text <= m.said[p.sender]
  end,
  effect = function(p, m) m.heard[p.sender][p.receiver] = p.text end,
})

on("call chat_deliver", function(c)
  observe("deliver", { sender = c.args.sender, receiver = c.node, text = c.args.text })
end)

-- How many of a sender's lines the two others have heard, the lesser first.
local function progress(m, sender)
  local one, other = m.heard[sender][(sender + 1) % 3], m.heard[sender][(sender + 2) % 3]
  return math.min(one, other), math.max(one, other)
end

local function for_all(holds) return holds(0) and holds(1) and holds(2) end

invariant("nobody hears themselves", function(m)
  return for_all(function(sender) return m.heard[sender][sender] == 0 end)
end)
accepting(function(m)
  return for_all(function(sender) return progress(m, sender) == m.said[sender] end)
end)
filter(function(m)
  return for_all(function(sender) return m.said[sender] <= LINES end)
end)

-- It does not matter who is who.
group(function(m)
  local senders = {}
  for index, sender in ipairs(MEMBERS) do
    senders[index] = ("%d:%d%d"):format(m.said[sender], progress(m, sender))
  end
  table.sort(senders)
  return table.concat(senders, " ")
end)
