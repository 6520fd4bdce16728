// Where each USART has its registers, vectors and pins.
#pragma once

#include "devices/usart.h"

namespace micafuzz {

namespace usart_bits {
enum UcsraBit : u8 { MPCM, U2X, UPE, DOR, FE, UDRE, TXC, RXC };
enum UcsrbBit : u8 { TXB8, RXB8, UCSZ2, TXEN, RXEN };
enum UcsrcBit : u8 { UCPOL = 0, USBS = 3, UPM0, UPM1, UMSEL };
}  // namespace usart_bits

struct Usart::Layout {
  u16 UDR, UCSRA, UCSRB, UCSRC, UBRRL, UBRRH;
  Slot transmit, receive;
  Vector receiveComplete, bufferEmpty, transmitComplete;
  Pin RXD, TXD, XCK;
};

// clang-format off
inline constexpr std::array<Usart::Layout, 2> kUsartLayouts{{
    {UDR0, UCSR0A, UCSR0B, UCSR0C, UBRR0L, UBRR0H, Slot::Usart0Transmit, Slot::Usart0Receive,
     USART0_RX_vect, USART0_UDRE_vect, USART0_TX_vect, {PortE, 0}, {PortE, 1}, {PortE, 2}},
    {UDR1, UCSR1A, UCSR1B, UCSR1C, UBRR1L, UBRR1H, Slot::Usart1Transmit, Slot::Usart1Receive,
     USART1_RX_vect, USART1_UDRE_vect, USART1_TX_vect, {PortD, 2}, {PortD, 3}, {PortD, 5}},
}};
// clang-format on

inline const Usart::Layout& Usart::layout() const { return kUsartLayouts[port_]; }

}  // namespace micafuzz
