/* One function fills the slots of two arrays that lie side by side. A handler may strike while a slot's address is
 * half computed.
 */
#include "../races/board.h"

typedef struct {
  uint8_t kind, value, check;
} record_t;

enum { SLOTS = 8 };

static record_t first[SLOTS], second[SLOTS];
static volatile uint8_t phase;
static volatile bool due;

ISR(TIMER2_COMP_vect) { phase = (uint8_t)(phase + 25); }

ISR(TIMER1_COMPA_vect) { due = true; }

__attribute__((noinline)) static void fill(record_t* record, uint8_t value) {
  record->kind = 1;
  record->value = value;
  record->check = (uint8_t)~value;
}

int main(void) {
  uart_start();
  timer1_start(5 * MILLISECOND);
  timer2_start();
  for (uint8_t slot = 0;; slot = (uint8_t)((slot + 1) % SLOTS)) {
    sleep_until(&due);
    fill(&second[SLOTS - 1 - slot], phase);
    fill(&first[slot], phase);
    send_byte(first[slot].check ^ second[slot].value);
  }
}
