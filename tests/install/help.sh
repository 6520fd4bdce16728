#!/usr/bin/env bash
# The manual page and the completion know every command and option.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

# shellcheck source=packaging/completion.bash
source "$prefix/share/bash-completion/completions/micafuzz"

# offers WORD...: what bash would offer for the last word.
offers() {
  COMP_WORDS=(micafuzz "$@")
  COMP_CWORD=$#
  _micafuzz micafuzz "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
}
offered() { [[ $(offers "${@:2}") == "$1" ]] || fail "for ${*:2} it offers '$(offers "${@:2}")', not '$1'"; }

offered "compare coverage" co
offered "--budget" fuzz main.elf --bud
offered "jsonl text" run --format ""
offered "reference" replay --engine = r
offered "atmega2560 atmega2561" run --mcu atmega25
offered "mega mica2 micaz" fuzz --board m
offered "" run --schedule ""

groff -man -Tascii -P-cbu -ww -rLL=500n "$prefix/share/man/man1/micafuzz.1" >manual 2>warnings
[[ ! -s warnings ]] || fail "$(cat warnings)"
holds manual '^ +--runs N$'
holds manual '^ +simulated time, such as'
for command in $(offers ""); do
  [[ $command != -* ]] || continue
  micafuzz "$command" --help | grep -v -- '^Options:\|-h \[ --help \]' | sed 's/^Usage://' | tr -d ' \n`' >expected
  sed -n "/^MICAFUZZ ${command^^}\$/,/^[A-Z]/{/^ /p}" manual | tr -d ' \n' >actual
  cmp expected actual || fail "the manual differs from $command --help"
done
