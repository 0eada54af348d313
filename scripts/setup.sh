# shellcheck shell=bash
# What the project's scripts share. Source it from the top of the checkout.

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

fail() {
  say "$@"
  exit 1
}

# usage SCRIPT WORD: prints the comment that opens it, and ends, with 0 if WORD asks for help.
usage() {
  sed -n '2,/^set/s/^# \?//p' "$1"
  [[ $2 == -h || $2 == --help ]] || exit 2
  exit 0
}

cache_folder() { echo "${XDG_CACHE_HOME:-$HOME/.cache}/allot"; }

has() { command -v "$1" >/dev/null; }

is_installed() {
  if has apt-get; then
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
  else
    rpm -q --whatprovides "$1" >/dev/null 2>&1
  fi
}

# debian_packages NEED: Debian's names for those of scripts/packages.txt.
debian_packages() { awk -v need="$1" '$1 == need { print $2 }' scripts/packages.txt; }

missing_packages() {
  local need debian el command package
  while read -r need debian el command; do
    [[ -n $need && " $* " == *" $need "* ]] || continue
    package=$el
    ! has apt-get || package=$debian
    { [[ -n $command ]] && has "$command"; } || is_installed "$package" || echo "$package"
  done <scripts/packages.txt | sort -u
}

# install_packages NEED...: those of scripts/packages.txt that this machine lacks.
install_packages() {
  local missing sudo=() install=(dnf install -y)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  if has apt-get; then
    install=(apt-get install -y -q --no-install-recommends)
  elif ! has dnf; then
    say "found neither apt-get nor dnf, so going on in the hope that these are here: ${missing[*]}"
    return 0
  fi
  install+=("${missing[@]}")
  if ((EUID != 0)); then
    has sudo || fail "packages are missing, and there is no sudo. As root, run: ${install[*]}"
    sudo=(sudo)
  fi

  say "installing ${missing[*]}${sudo:+, through sudo}"
  if has apt-get; then
    # One broken source fails the update, though the others may have all that is needed.
    "${sudo[@]}" apt-get update -q >&2 || true
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive "${install[@]}" >&2 ||
      fail "that failed. As root, run: ${install[*]}"
  else
    "${sudo[@]}" "${install[@]}" >&2 ||
      fail "that failed. As root, enable EPEL and CRB (PowerTools on EL8), and run: ${install[*]}"
  fi
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  echo "$output" >&2
  return 1
}

# build_in FOLDER CMAKE_OPTION...: options that the folder was configured with before still hold.
build_in() {
  say "building in $1"
  quietly cmake -S . -B "$@" && quietly cmake --build "$1" --parallel "$(nproc)"
}

# run_pytest FOLDERS ARGUMENT...: the distribution's Python is the one that has its packages.
run_pytest() { PYTHONPATH=$PWD/tests /usr/bin/python3 -m pytest -o testpaths="$1" "${@:2}"; }
