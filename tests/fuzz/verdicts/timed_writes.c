/* The watchdog's time-out is changed with interrupts on. The twin writes the EEPROM so, but checks and tries again.
 *
 * Found as: broken-sequence
 */
#include "paced.h"

ISR(TIMER0_OVF_vect) { PORTA++; }

int main(void) {
  TCCR0 = _BV(CS02), TIMSK = _BV(TOIE0);
  pace_start(900);
  sei();
  for (uint8_t round = 0; round < 12; ++round) pace();
#ifdef FIXED
  EEAR = 5;
  do {
    EEDR = 0x42;
    __asm__ volatile("sbi %0, %1\n sbi %0, %2" ::"I"(_SFR_IO_ADDR(EECR)), "I"(EEMWE), "I"(EEWE));
    loop_until_bit_is_clear(EECR, EEWE);
    EECR |= _BV(EERE);
  } while (EEDR != 0x42);
#else
  WDTCR = _BV(WDCE) | _BV(WDE);
  WDTCR = _BV(WDE) | _BV(WDP2) | _BV(WDP1) | _BV(WDP0);
#endif
  for (;; pace()) __asm__ volatile("wdr");
}
