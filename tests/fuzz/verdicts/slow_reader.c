/* A reader of a double buffer is so slow that two ticks fit in, and the second fills the buffer that it reads.
 *
 * Found as: torn-read
 */
#include "paced.h"

static volatile uint16_t buffers[2];
static volatile uint8_t current;

ISR(TIMER0_OVF_vect) {
  buffers[!current] = buffers[current] + 0x1111;
  current = !current;
}

int main(void) {
  TCCR0 = _BV(CS01), TIMSK = _BV(TOIE0), UBRR0L = 3, UCSR0B = _BV(TXEN0);
  for (;; _delay_loop_2(3001)) {
    cli();
    volatile uint8_t* bytes = (volatile uint8_t*)&buffers[current];
    const uint8_t low = bytes[0];
#ifndef FIXED
    sei();
#endif
    _delay_loop_2(600);
    const uint8_t high = bytes[1];
    sei();
    UDR0 = ((uint16_t)high << 8 | low) / 251;
  }
}
