# Builds the sketch with Debian's arduino-core-avr, as the Arduino IDE would.
ARDUINO ?= /usr/share/arduino/hardware/arduino/avr
OUT ?= build

folders := $(ARDUINO)/cores/arduino $(ARDUINO)/libraries/Wire/src $(ARDUINO)/libraries/Wire/src/utility
flags := -mmcu=atmega328p -Os -gdwarf-4 -ffunction-sections -fdata-sections -DF_CPU=16000000L -DARDUINO=10807 \
         -DDECIMAL_DIG=__DECIMAL_DIG__ $(addprefix -I,$(folders) $(ARDUINO)/variants/standard)
cxx_flags := -std=gnu++11 -fno-exceptions -fno-threadsafe-statics
objects := $(patsubst %,$(OUT)/%.o,$(notdir $(wildcard $(folders:=/*.c) $(folders:=/*.cpp))))
VPATH := $(folders)

all: $(OUT)/flow_meter.elf $(OUT)/flow_meter-fixed.elf

$(OUT)/flow_meter-fixed.elf: variant := -DFIXED
$(OUT)/flow_meter.elf $(OUT)/flow_meter-fixed.elf: flow_meter.ino $(OUT)/core.a
	avr-gcc $(flags) $(cxx_flags) -Wall -Wextra -Wconversion $(variant) -Wl,--gc-sections -x c++ $< -x none \
	  $(OUT)/core.a -lm -o $@

$(OUT)/core.a: $(objects)
	avr-ar rcs $@ $^

$(OUT)/%.c.o: %.c | $(OUT)
	avr-gcc $(flags) -std=gnu11 -w -c $< -o $@

$(OUT)/%.cpp.o: %.cpp | $(OUT)
	avr-gcc $(flags) $(cxx_flags) -fpermissive -w -c $< -o $@

$(OUT):
	mkdir -p $@

.PHONY: all
