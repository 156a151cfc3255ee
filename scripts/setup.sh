# Sourced by the scripts beside it, from the top of the checkout.

# system_package TEST DEBIAN_PACKAGES HOMEBREW_FORMULA: install the packages unless the test passes.
system_package() {
  if eval "$1" >/dev/null 2>&1; then return; fi
  if command -v apt-get >/dev/null; then
    echo "Installing with apt: $2" >&2
    local as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    [ -n "${apt_is_fresh:-}" ] || $as_root apt-get update -qq
    apt_is_fresh=1
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $2 >&2
  elif command -v brew >/dev/null; then
    echo "Installing with Homebrew: $3" >&2
    brew install $3 >&2
    PATH="$(brew --prefix "$3")/bin:$(brew --prefix "$3")/libexec/bin:$PATH"
  else
    echo "Install $3 (on Debian: $2), then run this again." >&2
    exit 1
  fi
}

# python_environment [EXTRAS]: make .venv hold Thence, and put it first on the PATH.
python_environment() {
  system_package "command -v swipl" "swi-prolog-core swi-prolog-core-packages" swi-prolog
  local is_recent="import sys; sys.exit(sys.version_info < (3, 11))"
  system_package "python3 -c 'import ensurepip; $is_recent'" "python3 python3-venv ca-certificates" python@3.13
  python3 -c "$is_recent" || { echo "Thence needs Python 3.11 or later as python3." >&2; exit 1; }
  [ -x .venv/bin/pip ] || python3 -m venv .venv
  local stamp=".venv/installed-${1:-base}"
  if ! [ "$stamp" -nt pyproject.toml ] || ! [ "$stamp" -nt constraints.txt ]; then
    echo "Installing Thence and its Python dependencies into .venv" >&2
    .venv/bin/pip install --quiet --constraint constraints.txt --editable ".${1:+[$1]}"
    touch "$stamp"
  fi
  PATH="$PWD/.venv/bin:$PATH"
}
