# Sourced by `start` and `test`: makes .venv from the locked dependencies, and activates it.
# shellcheck shell=bash
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# What Qt and its web engine load, beyond a minimal Debian or Ubuntu.
qt_packages=(
  libasound2 libdbus-1-3 libegl1 libfontconfig1 libgbm1 libgl1 libgl1-mesa-dri libglib2.0-0
  libgssapi-krb5-2 libnss3 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0
  libxcomposite1 libxdamage1 libxkbcommon-x11-0 libxkbfile1 libxrandr2 libxtst6 fonts-dejavu-core
)

is_installed() {
  dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# Debian 13 and Ubuntu 24.04 add t64 to some libraries' names.
install_system_packages() {
  command -v apt-get >/dev/null || return 0
  local name missing=() as_root=()
  for name in "$@"; do
    is_installed "$name" || is_installed "${name}t64" || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing system packages: ${missing[*]}" >&2
  if "${as_root[@]}" apt-get update -qq; then
    for name in "${!missing[@]}"; do
      if apt-cache show "${missing[name]}t64" >/dev/null 2>&1; then missing[name]+=t64; fi
    done
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null && return 0
  fi
  echo "Ask an administrator to run this, then try again:" >&2
  echo "  apt-get install ${missing[*]}" >&2
  return 1
}

is_python() {
  [[ $("$1" --version 2>/dev/null) == "Python $2."* ]]
}

# uv and pyenv keep their Pythons off the PATH, and `python3` may be a newer one.
find_python() {
  local version=$1 each
  if [[ -n ${PYTHON:-} ]]; then
    is_python "$PYTHON" "$version" && echo "$PYTHON" && return 0
    echo "PYTHON names $PYTHON, which is not Python $version." >&2
    return 1
  fi
  for each in "python$version" python3 "$root/.venv/bin/python" \
    "${UV_PYTHON_INSTALL_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/uv/python}/cpython-$version"*/bin/python3 \
    "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version"*/bin/python3; do
    is_python "$each" "$version" && echo "$each" && return 0
  done
  cat >&2 <<END
Foldlens needs Python $version, the newest for which ONNX Runtime and gemmi are built.
Put it beside your own Python with one of these, then try again:
  uv python install $version
  pyenv install $version
  conda create -p ~/python$version python=$version && export PYTHON=~/python$version/bin/python
If you have it already, name it with PYTHON=/path/to/python.
END
  return 1
}

# prepare LOCK_FILE [SYSTEM_PACKAGE...]
prepare() {
  local lock=$root/packaging/$1 version python
  local packages=("${qt_packages[@]}" "${@:2}") stamp=$root/.venv/installed-$1
  version=$(<"$root/.python-version")
  python=$(find_python "$version")
  "$python" -c 'import ensurepip' 2>/dev/null || packages+=("python$version-venv" ca-certificates)
  install_system_packages "${packages[@]}"
  if ! cmp -s "$lock" "$stamp"; then
    echo "Installing Python packages into $root/.venv" >&2
    # An environment that another Python made cannot be brought up to date.
    if ! [[ -x $root/.venv/bin/pip ]] || ! is_python "$root/.venv/bin/python" "$version"; then
      python=$("$python" -c 'import os, sys; print(os.path.realpath(sys.executable))') # not .venv's
      "$python" -m venv --clear "$root/.venv"
    fi
    "$root/.venv/bin/pip" install --quiet --no-deps --requirement "$lock" --editable "$root"
    "$python" -m compileall -q "$root/app" "$root/core" # pip skips an editable package
    "$root/.venv/bin/python" -c 'from foldlens.search.superposition import warm_up; warm_up()'
    cp "$lock" "$stamp"
  fi
  export PATH=$root/.venv/bin:$PATH
}
