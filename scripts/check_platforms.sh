#!/usr/bin/env bash
# Asks pip whether requirements.txt has wheels for other systems, with the oldest and the newest Python. Installs nothing.
# pip judges conditional requirements by this computer, and would ask for CUDA on a Mac. So torch is asked for alone.
cd "$(dirname "$0")/.."
others=$(mktemp) failed=0
trap 'rm "$others"' EXIT
grep -v ^torch requirements.txt >"$others"
resolve() {
  "${PYTHON:-python3}" -m pip install --dry-run --ignore-installed --only-binary=:all: --target "$others.target" \
    --python-version "$python" $(printf -- '--platform %s ' $platforms) "$@" 2>&1
}
while read -r name platforms; do
  for python in ${PYTHONS:-3.10 3.14}; do
    found=$(resolve -r "$others" && resolve --no-deps "$(grep ^torch requirements.txt)") || failed=1
    echo "$name, Python $python: $(tail -1 <<<"$found")"
  done
done <<END
macOS-13 macosx_13_0_arm64
Windows win_amd64
Arm-Linux $(echo manylinux_2_{17,24,26,27,28}_aarch64 manylinux2014_aarch64)
END
exit $failed
