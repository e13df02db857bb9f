# Sourced by the other tools: `prepare EXTRAS` makes .venv, and installs the project in it if need be.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

find_python() {
  local candidate
  for candidate in ${PYTHON:-} python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "error: Python 3.11 or later is needed; install it, or name it in PYTHON" >&2
  return 1
}

prepare() {
  local extras=${1:-} python wanted stamp
  # The stamp changes with the dependencies and with the checkout's place, which the install records.
  wanted="$(cat "$root/pyproject.toml" "$root/requirements.lock" | cksum) $root"
  stamp=$venv/installed-${extras:-base}
  if ! "$venv/bin/python" -c '' 2>/dev/null || [ ! -e "$venv/bin/pip" ]; then
    python=$(find_python)
    echo "Creating $venv" >&2
    "$python" -m venv --clear "$venv" >&2
  fi
  if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
    echo "Installing mocapstudio and what it needs, and compiling it for this machine; this is done once" >&2
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
      --constraint "$root/requirements.lock" --editable "$root${extras:+[$extras]}" >&2
    echo "$wanted" | tee "$venv/installed-base" >"$stamp"
  fi
}
