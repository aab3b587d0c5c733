# Sourced by scripts/run and scripts/test. Installs only what is missing, and says so.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
apparmor_profiles=/etc/apparmor.d
apparmor_restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns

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

# Ubuntu 24.04 and later deny user namespaces to programs that have no AppArmor profile, and 25.04
# ships one for bubblewrap. Of two that match equally the kernel attaches neither, so ours gives way.
allow_user_namespaces() {
  local profile=$apparmor_profiles/tiltyard-bwrap other
  if other=$(other_bwrap_profile); then
    [[ -e $profile ]] || return 0
    say "removing $profile, which conflicts with $other"
    as_root apparmor_parser -R "$profile" || true
    as_root rm "$profile" || say "could not remove it, and bubblewrap may fail for every program until it goes"
    return 0
  fi
  [[ $(cat "$apparmor_restriction" 2>/dev/null) == 1 && ! -e $profile ]] || return 0
  command -v bwrap >/dev/null && ! bwrap_works_unprivileged || return 0
  say "installing an AppArmor profile that lets bubblewrap make a sandbox: $profile"
  printf 'abi <abi/4.0>,\nprofile tiltyard-bwrap /usr/bin/bwrap flags=(unconfined) {\n  userns,\n}\n' |
    as_root tee "$profile" >/dev/null && as_root apparmor_parser -r "$profile" ||
    say "could not install the profile; 'tiltyard doctor' shows what is missing"
}

# Prints the file of an enabled profile that attaches to bwrap. A rule that only runs it has no brace.
other_bwrap_profile() {
  local file attachment='^\s*(profile\s+(\S+\s+)?)?"?[/@]\S*bwrap\S*\s+(\w*\s*=?\s*\([^)]*\)\s*)*\{'
  while read -r file; do
    case $file in */tiltyard-bwrap | *.dpkg-* | *~) continue ;; esac
    [[ -e $apparmor_profiles/disable/${file##*/} ]] || { echo "$file" && return 0; }
  done < <(grep -lsE "$attachment" "$apparmor_profiles"/*)
  return 1
}

# Root is never denied, so it asks as nobody.
bwrap_works_unprivileged() {
  local as_nobody=()
  ((EUID)) || as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  "${as_nobody[@]}" bwrap --unshare-user --unshare-net --ro-bind / / true 2>/dev/null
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
