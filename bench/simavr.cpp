#include <avr_adc.h>
#include <avr_extint.h>
#include <avr_ioport.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_elf.h>

#include "bench/contenders.h"
#include "core-avr/image/image.h"

namespace micafuzz::bench {
namespace {

constexpr u32 kSupplyMillivolts = 5000;

avr_t* loadIntoSimavr(const Trial& trial) {
  avr_global_logger_set([](avr_t*, int, const char*, va_list) {});
  elf_firmware_t firmware{};
  const std::string chip(loadImage(trial.elf)->chip->name);
  avr_t* avr = avr_make_mcu_by_name(chip.c_str());
  if (avr == nullptr || elf_read_firmware(trial.elf.c_str(), &firmware) != 0)
    throw std::runtime_error("simavr cannot load " + trial.elf);
  avr_init(avr);
  avr_load_firmware(avr, &firmware);
  avr->frequency = static_cast<u32>(trial.clock.hz);
  avr->vcc = avr->avcc = avr->aref = kSupplyMillivolts;
  avr->run_cycle_limit = 100'000;
  avr->sleep = [](avr_t*, avr_cycle_count_t) {};
  // Or it polls a low INT pin at every cycle, even an output such as Grbl's step pin.
  for (u8 pin = 0; pin < EXTINT_COUNT; ++pin) avr_extint_set_strict_lvl_trig(avr, pin, 0);
  for (const auto& [address, value] : trial.simavrPresets) avr->data[address] = value;
  u32 uartFlags = 0;  // no echo to the console, and no host sleep while the firmware polls
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &uartFlags);
  return avr;
}

void collectOutputs(avr_t* avr, const Trial& trial, Result& result) {
  const auto collect = [](avr_irq_t*, u32 byte, void* text) {
    *static_cast<std::string*>(text) += static_cast<char>(byte);
  };
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), collect, &result.output);
  if (!trial.pulsePin) return;
  const auto count = [](avr_irq_t* pin, u32 level, void* pulses) {
    if (level != 0 && pin->value == 0) ++*static_cast<u64*>(pulses);
  };
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(trial.pulsePin->port), trial.pulsePin->bit), count,
                          &result.pulses);
}

void runSimavrUntil(avr_t* avr, Cycle end) {
  while (avr->cycle < end && avr->state != cpu_Done && avr->state != cpu_Crashed) avr_run(avr);
}

}  // namespace

std::optional<Result> runSimavr(const Trial& trial) {
  avr_t* avr = loadIntoSimavr(trial);
  Result result;
  collectOutputs(avr, trial, result);
  if (trial.adc0Millivolts)
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0), *trial.adc0Millivolts);

  const double started = cpuSeconds();
  if (trial.typed) {
    runSimavrUntil(avr, trial.clock.microseconds(1000 * u64{trial.typed->atMilliseconds}));
    // It queues up to 64 bytes, and hands them over at the baud rate.
    for (const char letter : trial.typed->text)
      avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT), static_cast<u8>(letter));
  }
  runSimavrUntil(avr, trial.cycles());
  result.seconds = cpuSeconds() - started;
  avr_terminate(avr);
  return result;
}

}  // namespace micafuzz::bench
