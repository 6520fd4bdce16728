local m = model { sum = 0 }
stimulus("add", { with = { amount = { 1, 2 } }, perform = function(p) m.sum = m.sum + p.amount end })
invariant("small", "sum < 5")
