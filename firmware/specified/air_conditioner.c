/* An air conditioner: a button on PD0 turns it on and off, and ADC1 reads ten counts a degree.
 * The red LED is the heater, yellow the cooler, green the power. Specified in air_conditioner.lua. */
#include "../runtime/adc.h"
#include "../runtime/leds.h"
#include "../runtime/scheduler.h"
#include "../runtime/timer.h"
#include "example.h"

enum fault { NONE, LATE_HEAT, STALE_MODE };
enum { THERMOMETER = 1, COUNTS_PER_DEGREE = 10, PERIOD = 8 };
enum { COLD_BELOW = FAULT == LATE_HEAT ? 18 : 19, HOT_ABOVE = 21 };

/* As leds_show takes them. */
typedef enum { OFF = 0, IDLE = 2, HEAT = IDLE | 1, COOL = IDLE | 4 } climate_t;

static climate_t mode;
static bool was_pressed;
static uint16_t degrees;

static void regulate(uint16_t reading) {
  const bool is_pressed = bit_is_set(PIND, PD0);
  if (is_pressed && !was_pressed) mode = mode == OFF ? IDLE : OFF;
  was_pressed = is_pressed;

  const bool has_changed = reading / COUNTS_PER_DEGREE != degrees;
  degrees = reading / COUNTS_PER_DEGREE;
  if (mode != OFF && (has_changed || FAULT != STALE_MODE)) {
    mode = degrees < COLD_BELOW ? HEAT : degrees > HOT_ABOVE ? COOL : IDLE;
  }
  leds_show(mode);
}

void timer_fired(void) { adc_sample(THERMOMETER, regulate); }

void boot(void) {
  leds_init();
  timer_start(PERIOD);
}
