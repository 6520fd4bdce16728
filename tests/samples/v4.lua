-- The specification of v4.case, whose firmware is tests/support/console.c.
local helper = require("v4_helper")

test("the first", function() end)
test("the second", function() check_equal(helper.once_lit(), "") end)
