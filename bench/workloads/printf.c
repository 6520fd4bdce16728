/* Variable arguments, stack frames and division: avr-libc's printf. */
#include <stdio.h>

#include "report.h"

static uint32_t hash;

static int take(char letter, FILE* stream) {
  (void)stream;
  hash = (hash << 8 | hash >> 24) + (uint8_t)letter;
  return 0;
}

int main(void) {
  stdout = fdevopen(take, NULL);
  for (uint32_t line = 0; line < 8000UL * SCALE; ++line) {
    printf("%8lu %-6s %04x %+d\n", hash, line & 1 ? "odd" : "even", (unsigned)line, (int)hash);
  }
  report(hash);
}
