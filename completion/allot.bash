# shellcheck shell=bash
# bash's completion for allot. The program says what to offer: see src/cli/complete.h.

# Completes the user's own command, which begins at COMP_WORDS[$1].
_allot_command() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif (($1 == COMP_CWORD)); then
    compopt -o filenames
    mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
  else
    compopt -o default
  fi
}

_allot() {
  local line=${COMP_LINE:0:COMP_POINT} words=() starts=() answer=() i rest
  # bash also splits at = and :, so pieces with no blank between them are joined again.
  for ((i = 0; i <= COMP_CWORD; i++)); do
    rest=${line#"${line%%[![:space:]]*}"}
    if ((i == 0)) || [[ $rest != "$line" ]]; then
      words+=("")
      starts+=("$i")
    fi
    words[-1]+=${rest:0:${#COMP_WORDS[i]}}
    line=${rest:${#COMP_WORDS[i]}}
  done

  mapfile -t answer < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  case ${answer[0]-} in
  words)
    answer=("${answer[@]:1}")
    COMPREPLY=("${answer[@]%%$'\t'*}")
    ;;
  files) compopt -o default ;;
  command\ *) _allot_command "${starts[${answer[0]#* } + 1]}" ;;
  esac
}

complete -F _allot allot
