# Writes the C file OUTPUT: groups of stages, each a function with state, branches and constants of its own.
set(group_count 64)  # the fewest of which avr-gcc 5.4 makes 250 KiB
set(stages_per_group 30)

set(filter [[
  static uint16_t average;
  const uint16_t sample = (uint16_t)(take_sample() + value % @small@U);
  average = (uint16_t)(average - (average >> @shift@) + sample);
  if (average > @large@U) {
    average = (uint16_t)(average / @small@U);
    value ^= @mask@U;
  } else if ((value & 3) == 1) {
    value = (uint16_t)(value * @small@U + average);
  }
  return (uint16_t)(value + average + @large@U);
]])
set(state_machine [[
  static uint8_t state, count;
  switch (state) {
    case 0:
      if (value > @large@U) state = 1;
      break;
    case 1:
      count = (uint8_t)(count + take_events() + 1);
      if (count > @shift@) state = 2;
      value = (uint16_t)(value + count * @small@U);
      break;
    case 2:
      state = value & @bit@U ? 3 : 1;
      value ^= @mask@U;
      break;
    default:
      send((uint8_t)(value + @small@U));
      state = count = 0;
  }
  return (uint16_t)(value * 5U + @small@U);
]])
set(checksum [[
  static uint8_t history[4];
  uint16_t sum = @large@U;
  history[value & 3] = (uint8_t)(value >> @shift@);
  for (uint8_t index = 0; index < 4; ++index) {
    sum ^= history[index];
    sum = sum & 1 ? (uint16_t)((sum >> 1) ^ @mask@U) : (uint16_t)(sum >> 1);
  }
  if ((sum & 31) == @shift@) send((uint8_t)sum);
  return (uint16_t)(value + sum);
]])
set(limiter [[
  static int16_t position;
  int16_t step = (int16_t)((int16_t)(value & 1023) - position);
  if (step > @small@) step = @small@;
  if (step < -@small@) step = -@small@;
  position = (int16_t)(position + step);
  if (value & @bit@U) value = (uint16_t)(value - take_sample());
  return (uint16_t)((value << @shift@ | value >> (16 - @shift@)) + (uint16_t)position + @mask@U);
]])
set(kinds filter state_machine checksum limiter)

# A generator of its own, so that the program is the same everywhere.
set(seed 1)
macro(draw variable least count)
  math(EXPR seed "(${seed} * 1103515245 + 12345) % 2147483648")
  math(EXPR ${variable} "${least} + (${seed} >> 8) % ${count}")
endmacro()

set(head "static __attribute__((noinline)) uint16_t")
file(WRITE ${OUTPUT} "#include \"stages.h\"\n")
set(cases "")
foreach(group RANGE 1 ${group_count})
  set(calls "")
  foreach(stage RANGE 1 ${stages_per_group})
    draw(kind_index 0 4)
    draw(shift 1 6)
    draw(small 3 120)
    draw(large 2000 20000)
    draw(mask 1 65535)
    math(EXPR bit "1 << ${shift}")
    list(GET kinds ${kind_index} kind)
    string(CONFIGURE "${${kind}}" body @ONLY)
    file(APPEND ${OUTPUT} "\n${head} ${kind}_${group}_${stage}(uint16_t value) {\n${body}}\n")
    string(APPEND calls "  value = ${kind}_${group}_${stage}(value);\n")
  endforeach()
  file(APPEND ${OUTPUT} "\n${head} group_${group}(uint16_t value) {\n${calls}  return value;\n}\n")
  string(APPEND cases "  if (group == ${group}) return group_${group}(value);\n")
endforeach()
file(APPEND ${OUTPUT} "
uint16_t run_next_group(uint16_t value) {
  static uint8_t group;
  group = (uint8_t)(group % ${group_count} + 1);
${cases}  return value;
}
")
