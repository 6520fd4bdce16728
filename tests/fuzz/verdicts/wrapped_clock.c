/* A timer's count and the number of its wraps are read one after the other. The twin reads until they agree, and also
 * mixes the two without a guard, for a random number and for a sum.
 *
 * Found as: torn-read
 */
#include "paced.h"

static volatile uint8_t wraps;
static uint16_t pool = 1;
ISR(TIMER0_OVF_vect) { wraps++; }

static uint16_t now(void) {
  for (;;) {
    const uint8_t high = wraps;
    const uint8_t low = TCNT0;
#ifdef FIXED
    if (high != wraps) continue;
#endif
    return (uint16_t)high << 8 | low;
  }
}

int main(void) {
  TCCR0 = _BV(CS02), TIMSK = _BV(TOIE0), UBRR0L = 3, UCSR0B = _BV(TXEN0);
  pace_start(900);
  sei();
  for (uint16_t last = 0;; pace()) {
    const uint16_t time = now();
    UDR0 = (time - last) >> 4;
    last = time;
#ifdef FIXED
    pool = (pool ^ wraps ^ TCNT0) * 25173U + 13849;
    PORTA = pool >> 8;
    PORTC = (1000U + wraps + TCNT0) / 3;
#endif
  }
}
