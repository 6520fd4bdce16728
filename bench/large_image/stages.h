/* Between main.c and the generated stages. */
#pragma once
#include <stdint.h>

/* Each shares variables with a handler, and guards them. */
uint16_t take_sample(void);
uint8_t take_events(void);
void send(uint8_t byte);

/* Passes the value through the stages of one group. Each call takes the next group. */
uint16_t run_next_group(uint16_t value);
