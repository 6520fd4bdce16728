/* Tables in flash and a switch on each byte: a parser of lines such as "$name,12,-3;", fed with noisy text. */
#include <avr/pgmspace.h>

#include "report.h"

enum kind { OTHER, DOLLAR, LETTER, DIGIT, MINUS, COMMA, END, KINDS };
enum state { IDLE, NAME, FIELD, SIGN, NUMBER, NEXT, DONE, STATES };

static const uint8_t next_state[STATES][KINDS] PROGMEM = {
    [IDLE] = {[DOLLAR] = NAME},
    [NAME] = {[LETTER] = NAME, [COMMA] = FIELD},
    [FIELD] = {[DIGIT] = NUMBER, [MINUS] = SIGN},
    [SIGN] = {[DIGIT] = NUMBER},
    [NUMBER] = {[DIGIT] = NUMBER, [COMMA] = NEXT, [END] = DONE},
    [NEXT] = {[DIGIT] = NUMBER, [MINUS] = SIGN},
    [DONE] = {[DOLLAR] = NAME},
};
static const char text[64] PROGMEM = "$temp,21,-4;$light,1023;$pos,-120,455,7;$id,9; $bad,,;$rssi,-88";

static uint8_t kinds[128];
static uint8_t state;
static int16_t number, sign = 1;
static uint32_t sum;

static __attribute__((noinline)) void parse(uint8_t letter) {
  state = pgm_read_byte(&next_state[state][kinds[letter & 127]]);
  switch (state) {
    case NAME: sum += letter; break;
    case SIGN: sign = -1; break;
    case NUMBER: number = (int16_t)((number & 0x7ff) * 10 + letter - '0'); break;
    case NEXT:
    case DONE: sum = (sum << 1 | sum >> 31) + (uint16_t)(sign * number); /* fall through */
    default: number = 0, sign = 1;
  }
}

int main(void) {
  uint16_t noise = 1;
  for (uint8_t letter = 'a'; letter <= 'z'; ++letter) kinds[letter] = LETTER;
  for (uint8_t letter = '0'; letter <= '9'; ++letter) kinds[letter] = DIGIT;
  kinds['$'] = DOLLAR, kinds['-'] = MINUS, kinds[','] = COMMA, kinds[';'] = END;
  for (uint32_t index = 0; index < 600000UL * SCALE; ++index) {
    noise = noise * 25173 + 13849;
    parse((uint8_t)(noise < 0x0800 ? noise : pgm_read_byte(&text[index & 63])));
  }
  report(sum);
}
