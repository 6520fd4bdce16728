/* A number of eight bytes lies in the heap, where only the type of the pointer to it says which bytes belong to it.
 *
 * Found as: torn-read
 */
#include <stdlib.h>

#include "paced.h"

struct meter {
  uint8_t unit;
  uint64_t total;
};
static struct meter* meter;
ISR(TIMER1_COMPA_vect) { meter->total += 0x0101010101010101; }

int main(void) {
  meter = calloc(1, sizeof *meter);
  OCR1A = 20000, TCCR1B = _BV(WGM12) | 1, TIMSK = _BV(OCIE1A), UBRR0L = 3, UCSR0B = _BV(TXEN0);
  pace_start(900);
  for (;; pace()) {
    uint8_t copy[8];
#ifdef FIXED
    cli();
#endif
    for (uint8_t i = 0; i < 8; i++) copy[i] = ((volatile uint8_t*)&meter->total)[i];
    sei();
    UDR0 = copy[0] - copy[7];
  }
}
