"""Firmware for the ATmega128, each made to give the page something to show."""

# A failure at `physical`, one at `any` since Timer1 never runs, and a warning.
MIXED = """
volatile uint8_t pulses, mode;
volatile struct { uint8_t ticks, wraps; } clock;
ISR(INT4_vect) { ++pulses; }
ISR(TIMER0_OVF_vect) { ++clock.ticks; ++clock.wraps; }
__attribute__((noinline)) void give_up(void) { if (mode != 7) abort(); }
ISR(TIMER1_OVF_vect) {
  give_up();
  PORTA = 1;  // after the end
}
static inline __attribute__((always_inline)) void pause(void) { for (volatile uint8_t i = 0; i < 200; ++i) {} }
int main(void) {
  EICRB = 3;  // before interrupts are on
  EIMSK = 1 << INT4; TCCR0 = 2; TIMSK = 1 << TOIE0 | 1 << TOIE1; UCSR0B = 1 << TXEN0; DDRB = DDRC = 0xFF;
  sei();
  for (;;) {
    const uint8_t taken = pulses;
    pulses = 0;
    UDR0 = taken;
    PORTB = clock.ticks;
    PORTC = clock.wraps;
    if (mode == 7) {
      PORTD = 0; PORTE = 0;  // in no mode that is ever set
    }
    PORTF = 0;
    pause();
  }
}
"""

# Its handler takes longer than its period, until the stack is full.
NESTING = """
volatile uint8_t work;
ISR(TIMER0_OVF_vect, ISR_NOBLOCK) { for (uint16_t i = 0; i < 300; ++i) ++work; }
ISR(TIMER2_OVF_vect) { PORTB = 1; }
int main(void) { TCCR0 = 1; TCCR2 = 2; TIMSK = 1 << TOIE0 | 1 << TOIE2; sei(); for (;;) {} }
"""

RECURSING = """
__attribute__((noinline)) void dive(int left) { if (left == PORTB) abort(); dive(left - 1); PORTC = 1; }
int main(void) { dive(20); }
"""

# It waits for longer than the page measures.
LATE = """
__attribute__((noinline)) void report(void) {
  PORTA = 1;  // in the callee
}
int main(void) {
  for (volatile uint32_t i = 0; i < 300000; ++i) {}
  report();
  PORTA = 2;  // after its return
  if (PORTB) {
    PORTC = 1; PORTC = 2; PORTC = 3;  // not taken
  }
  for (;;) PORTD = 0;
}
"""

QUIET = """
int main(void) { for (;;) if (PORTB) PORTC = 1; }
"""

MARKUP = "<img src=x>&lt;\"'</style></select><xmp>"

# The test renames `count` and `main`.
MARKED_UP = f"""
volatile uint16_t count = 0xF0;
ISR(TIMER0_OVF_vect) {{ count += 0x101; }}  // {MARKUP}
int main(void) {{
  TCCR0 = 1; TIMSK = 1; UCSR0B = 1 << TXEN0; sei();
  for (;;) {{ uint16_t n = count; PORTB = n >> 8; UDR0 = n; }}
}}
"""
