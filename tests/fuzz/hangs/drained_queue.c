/* A slow handler lets the queue drain inside put(), and nobody turns UDRIE on again. It happens by itself.
 *
 * Found as: (no output on uart0 after|never left a waiting loop).*
 */
#include "console.h"

static volatile uint8_t queue[32], in, out;

ISR(USART0_UDRE_vect) {
  if (in == out) {
    UCSR0B &= (uint8_t)~_BV(UDRIE0);
    return;
  }
  UDR0 = queue[out];
  out = (out + 1) % sizeof queue;
}

ISR(TIMER1_COMPA_vect) { _delay_loop_2(800); }

__attribute__((noinline)) static void put(uint8_t byte) {
  bool must_start = in == out;
#ifdef FIXED
  must_start = true;
#endif
  const uint8_t next = (in + 1) % sizeof queue;
  while (next == out) {
  }
  queue[in] = byte;
  in = next;
  if (must_start) UCSR0B |= _BV(UDRIE0);
}

int main(void) {
  uart_start();
  timer1_start(331);
  sei();
  for (;;) {
    for (const char* text = "hello\n"; *text != '\0'; ++text) put((uint8_t)*text);
    _delay_loop_2(6001);
  }
}
