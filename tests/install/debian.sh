#!/usr/bin/env bash
# debian.sh FOLDER: the packages there declare what they need, and work when unpacked.
packages=$(realpath "$1")
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

for package in "$packages"/*.deb; do dpkg-deb --extract "$package" root; done
dpkg-deb --field "$packages"/micafuzz_*.deb Depends >depends
executable=root/usr/libexec/micafuzz/micafuzz
z3=$(strings $executable | grep '^/.*/libz3\.so')
for library in $(readelf --dynamic $executable | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p') "${z3##*/}"; do
  owners=$(dpkg-query --search "*/$library" | sed 's/:.*//; s/[+.]/\\&/g' | paste -s -d '|')
  holds depends "(^| )($owners)(,| |\$)"
done
if grep -E 'mpi|-dev' depends; then fail "the package needs too much"; fi

"$checks/main_job.sh" "$PWD/root/usr"
"$checks/python.sh" "$PWD/root/usr"
