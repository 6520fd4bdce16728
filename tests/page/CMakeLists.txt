# Debian's Selenium is for Debian's Python, which need not be the first on PATH.
find_program(PAGE_PYTHON python3 HINTS /usr/bin)
add_test(NAME page/chromium
         COMMAND ${PAGE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/page_test.py $<TARGET_FILE:micafuzz> ${AVR_GCC})
set_tests_properties(page/chromium PROPERTIES TIMEOUT ${timeout})
