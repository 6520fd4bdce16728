/* An hour meter saves its count in the EEPROM, whose write strobe must follow the master enable within four cycles.
 * Any handler between the two makes the chip ignore the write, though it touches nothing of the EEPROM's.
 *
 * Found as: abort|broken-sequence
 */
#include <assert.h>

#include "board.h"

enum { CELLS = 64, MACHINE_RUNNING = _BV(PC0) };

static volatile uint8_t running_time;
static volatile bool save_due;

ISR(TIMER2_COMP_vect) {
  if (!(PINC & MACHINE_RUNNING)) ++running_time;
}

ISR(TIMER1_COMPA_vect) { save_due = true; }

/* Unoptimised, the two would be too far apart even without a handler. */
__attribute__((optimize("Os"))) static void strobe_write(void) {
  EECR |= _BV(EEMWE);
  EECR |= _BV(EEWE);
}

static void save(uint8_t cell, uint8_t value) {
  EEAR = cell;
  EEDR = value;
#ifdef FIXED
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { strobe_write(); }
#else
  strobe_write();
#endif
  loop_until_bit_is_clear(EECR, EEWE);
  EECR |= _BV(EERE);
  assert(EEDR == value);
}

int main(void) {
  uart_start();
  timer1_start(200 * MILLISECOND);
  timer2_start();
  for (uint8_t saves = 0;; ++saves) {
    sleep_until(&save_due);
    save(saves % CELLS, running_time); /* spreads the wear */
    send_byte(saves);
  }
}
