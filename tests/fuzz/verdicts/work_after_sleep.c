/* The test before the sleep only decides whether to sleep, and the work is done after it.
 *
 * Found as: lost-wakeup
 */
#include <avr/sleep.h>

#include "paced.h"

static volatile uint8_t pressed;
ISR(INT4_vect) { pressed = 1; }

int main(void) {
  DDRB = 1, EICRB = _BV(ISC41), EIMSK = _BV(INT4);
  sleep_enable();
  for (;;) {
#ifdef FIXED
    cli();
#endif
    if (!pressed) {
      __asm__ volatile("sei\n sleep" ::: "memory");
    }
    sei();
    if (pressed) {
      pressed = 0;
      PORTB ^= 1;
    }
  }
}
