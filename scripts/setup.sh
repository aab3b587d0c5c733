# Sourced by scripts/run and scripts/test. Installs only what is missing, and says so.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() { echo "tiltyard: $*" >&2; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  (($#)) || return 0
  if command -v apt-get >/dev/null; then
    say "installing system packages: $*"
    as_root apt-get update -qq >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >&2 && return 0
  fi
  say "could not install these; ask an administrator to: $*"
}

install_system_packages() {
  [[ $(uname) == Linux ]] || return 0
  local missing=()
  command -v bwrap >/dev/null || missing+=(bubblewrap)
  PATH=$PATH:/sbin ldconfig -p | grep libseccomp.so.2 >/dev/null || missing+=(libseccomp2)
  PATH=$PATH:/usr/games command -v stockfish >/dev/null || missing+=(stockfish)
  python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3 python3-venv)
  install_packages "${missing[@]}"
  allow_user_namespaces
}

# Ubuntu 24.04 and later deny user namespaces to programs that have no AppArmor profile.
allow_user_namespaces() {
  [[ $(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null) == 1 ]] || return 0
  local profile=/etc/apparmor.d/tiltyard-bwrap
  [[ -e $profile ]] && return 0
  say "installing an AppArmor profile that lets bubblewrap make a sandbox: $profile"
  printf 'abi <abi/4.0>,\nprofile tiltyard-bwrap /usr/bin/bwrap flags=(unconfined) {\n  userns,\n}\n' |
    as_root tee "$profile" >/dev/null && as_root apparmor_parser -r "$profile" ||
    say "could not install the profile; 'tiltyard doctor' shows what is missing"
}

# Takes the extras to install, such as "[dev]", or "".
install_project() {
  local stamp=$venv/installed$1 wanted
  wanted=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
  [[ $(cat "$stamp" 2>/dev/null) == "$wanted" ]] && return 0
  if [[ ! -x $venv/bin/uv ]]; then
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
      say "Python 3.11 or later is needed as python3; this is $(python3 -V)"
      exit 2
    }
    say "making the virtual environment in $venv"
    python3 -m venv "$venv"
    "$venv/bin/python" -m pip install -q -c "$root/constraints.txt" uv >&2
  fi
  say "installing Tiltyard and its Python packages"
  "$venv/bin/uv" pip install -q --compile-bytecode --python "$venv/bin/python" \
    -c "$root/constraints.txt" -e "$root$1"
  echo "$wanted" >"$stamp"
}
