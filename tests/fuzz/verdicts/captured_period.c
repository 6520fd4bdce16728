/* A period from the input capture unit is read without a guard. Nothing is wired to the pin.
 *
 * Found as: torn-read
 */
#include "paced.h"

static volatile uint16_t period;

ISR(TIMER1_CAPT_vect) {
  static uint16_t last;
  const uint16_t now = ICR1;
  period = now - last;
  last = now;
}

int main(void) {
  TCCR1B = _BV(ICNC1) | _BV(ICES1) | _BV(CS11), TIMSK = _BV(TICIE1), UBRR0L = 3, UCSR0B = _BV(TXEN0);
  pace_start(900);
  sei();
  for (;; pace()) {
#ifdef FIXED
    cli();
#endif
    const uint16_t copy = period;
    sei();
    UDR0 = copy / 3;
  }
}
