/* An index is checked, and used after a handler has moved it to the end of the array.
 *
 * Found as: array-overrun
 */
#include "paced.h"

static volatile uint8_t count, entries[8];

ISR(INT4_vect) {
  if (count < sizeof entries) entries[count++] = 0xee;
}

int main(void) {
  EICRB = _BV(ISC41), EIMSK = _BV(INT4);
  pace_start(900);
  for (uint8_t round = 0;; ++round, pace()) {
#ifdef FIXED
    cli();
#endif
    const uint8_t has_room = count < sizeof entries;
    cli();
    if (has_room) {
      entries[count++] = round;
    } else {
      count = 0;
    }
    sei();
  }
}
