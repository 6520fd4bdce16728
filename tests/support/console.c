// chips: atmega328p
// An Uno for the tests of Lua's, the library's and Python's tests. Each letter on UART0 is a command. The LED follows
// D2, and D9 has 1 kHz, high for a quarter of the time.
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdlib.h>

volatile uint16_t answer = 77;

static void say(const char* text) {
  for (; *text != 0; ++text) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = (uint8_t)*text;
  }
}

static void say_number(uint16_t number) {
  char digits[6];
  say(utoa(number, digits, 10));
  say("\r\n");
}

static void execute(uint8_t command) {
  if (command == '?') say_number(answer);
  if (command == '+') say_number(++answer);
  if (command == 'e') say_number(eeprom_read_byte(NULL));
  if (command == 's') eeprom_write_byte(NULL, (uint8_t)answer);
  if (command == 'd') OCR1A = 11999;
  if (command == 'a') abort();
  if (command == 'h') exit(0);
  if (command == 'v') {
    ADCSRA |= _BV(ADSC);
    loop_until_bit_is_clear(ADCSRA, ADSC);
    say_number(ADC);
  }
}

static volatile uint8_t commands[16], received;

ISR(USART_RX_vect) { commands[received++ % 16] = UDR0; }
ISR(INT0_vect) { PORTB = bit_is_set(PIND, PD2) ? _BV(PB5) : 0; }

int main(void) {
  UBRR0 = 8;
  UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
  ADMUX = _BV(REFS0);
  ADCSRA = _BV(ADEN) | _BV(ADPS2) | _BV(ADPS1) | _BV(ADPS0);
  DDRB = _BV(PB1) | _BV(PB5);
  TCCR1A = _BV(COM1A1) | _BV(WGM11);
  TCCR1B = _BV(WGM13) | _BV(WGM12);
  ICR1 = 15999;
  OCR1A = 3999;
  TCCR1B |= _BV(CS10);
  EICRA = _BV(ISC00);
  EIMSK = _BV(INT0);
  sleep_enable();
  for (uint8_t done = 0;;) {
    cli();
    if (done == received) {
      sei();
      sleep_cpu();
    } else {
      sei();
      execute(commands[done++ % 16]);
    }
  }
}
