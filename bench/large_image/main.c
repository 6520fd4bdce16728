// chips: atmega2560
/* A controller that runs one group of its stages at each tick, with a sensor, a button and a serial port. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <util/atomic.h>

#include "stages.h"

enum { QUEUE_SIZE = 16 };

static volatile uint16_t sample;
static volatile uint8_t is_due, events;
static volatile uint8_t queue[QUEUE_SIZE], head, tail;

ISR(TIMER1_COMPA_vect) {
  is_due = 1;
  ADCSRA |= _BV(ADSC);
}

ISR(ADC_vect) { sample = ADC; }

ISR(INT4_vect) { ++events; }

ISR(USART0_RX_vect) { events ^= UDR0; }

ISR(USART0_UDRE_vect) {
  if (head == tail)
    UCSR0B &= (uint8_t)~_BV(UDRIE0);
  else
    UDR0 = queue[head++ % QUEUE_SIZE];
}

uint16_t take_sample(void) {
  uint16_t taken = 0;
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { taken = sample; }
  return taken;
}

uint8_t take_events(void) {
  uint8_t taken = 0;
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
    taken = events;
    events = 0;
  }
  return taken;
}

/* Drops the byte if the queue is full. */
void send(uint8_t byte) {
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
    if ((uint8_t)(tail - head) < QUEUE_SIZE) queue[tail++ % QUEUE_SIZE] = byte;
    UCSR0B |= _BV(UDRIE0);
  }
}

static void await_tick(void) {
  cli();
  while (!is_due) {
    sei();
    sleep_cpu();
    cli();
  }
  is_due = 0;
  sei();
}

int main(void) {
  OCR1A = 2499; /* 10 ms at 16 MHz */
  TCCR1B = _BV(WGM12) | _BV(CS11) | _BV(CS10);
  TIMSK1 = _BV(OCIE1A);
  ADMUX = _BV(REFS0);
  ADCSRA = _BV(ADEN) | _BV(ADIE) | _BV(ADPS2) | _BV(ADPS1) | _BV(ADPS0);
  EICRB = _BV(ISC41);
  EIMSK = _BV(INT4);
  UBRR0 = 16;
  UCSR0B = _BV(TXEN0) | _BV(RXEN0) | _BV(RXCIE0);
  sleep_enable();
  for (uint16_t value = 1;;) {
    await_tick();
    value = run_next_group(value);
  }
}
