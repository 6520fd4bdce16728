#!/usr/bin/env bash
# manual.sh MICAFUZZ OUTPUT: writes the manual page from what `--help` prints, so that it cannot go stale.
set -euo pipefail
shopt -s extglob inherit_errexit
micafuzz=$1

# shellcheck disable=SC2016  # the backquotes are text
escaped() { sed -e 's/\\/\\e/g; s/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/`\([^`]*\)`/\\fB\1\\fR/g; s/`//g; s/^/\\\&/'; }
text() { escaped <<<"${1/#+( )/}"; }

# Reads a command's help: its usage, then paragraphs, indented examples and a table of options.
describe() {
  local help line column in_options=false
  help=$("$micafuzz" "$1" --help)
  line=$(grep -F -- '-h [ --help ]' <<<"$help")
  line=${line%print this help*}
  column=${#line}

  echo ".SH MICAFUZZ ${1^^}"
  while IFS= read -r line; do
    line=${line%%+( )}
    if [[ -z $line ]]; then
      in_options=false
      echo .PP
    elif [[ $line == Options: ]]; then
      in_options=true
    elif [[ $line == Usage:* ]]; then
      printf '.B\n%s\n.PP\n' "$(text "${line#Usage: }")"
    elif [[ $line == *'-h [ --help ]'* ]]; then
      continue
    elif $in_options && [[ $line == '  -'* ]]; then
      local tag=${line:0:column}
      printf '.TP\n.B\n%s\n%s\n' "$(text "${tag%%+( )}")" "$(text "${line:column}")"
    elif ! $in_options && [[ $line == ' '* ]]; then
      printf '.RS 2\n%s\n.RE\n' "$(text "$line")"
    else
      text "$line"
    fi
  done <<<"$help"
}

overview=$("$micafuzz" --help)
mapfile -t commands < <(sed -n 's/^  micafuzz \([a-z]*\) .*/\1/p' <<<"$overview" | awk '!seen[$0]++')
summary=${overview%%$'\n'*}
page=$(
  cat <<END
.TH MICAFUZZ 1 "" "$("$micafuzz" --version)" "User Commands"
.nh
.ad l
.SH NAME
micafuzz \\- ${summary#micafuzz: }
.SH SYNOPSIS
.B micafuzz
.IR COMMAND " [" FILE "...] [" OPTIONS ]
.br
.B micafuzz
.RI [ COMMAND ]
.B \\-\\-help
.br
.B micafuzz \\-\\-version
.SH DESCRIPTION
Firmware fails when an interrupt lands on one unlucky instruction.
micafuzz runs unmodified TinyOS and avr-gcc binaries, searches their interrupt schedules for such failures,
and replays them down to the source line.
Results go to standard output, and progress and errors to standard error.
END
  for command in "${commands[@]}"; do describe "$command"; done
  cat <<END
.SH EXIT STATUS
$(text "$(sed -n 's/^Exit status: //p' <<<"$overview")")
.SH SEE ALSO
.BR avr\\-gcc (1),
.BR avr\\-gdb (1).
The full manual is in
.IR share/doc/micafuzz ,
under the prefix where micafuzz is installed.
END
)
echo "$page" >"$2"
