#compdef allot
# zsh's completion for allot. The program says what to offer: see src/cli/complete.h.

local program=${(Q)words[1]/#\~\//$HOME/}
local -a answer offers
answer=(${(f)"$($program --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})

case $answer[1] in
words)
  compset -P 1 '-*='
  offers=(${${${answer[2,-1]//\\/\\\\}%$'\t'}/$'\t'/:})
  _describe -V allot offers -M 'm:{a-zA-Z}={A-Za-z}'
  ;;
files)
  compset -P 1 '-*='
  _files
  ;;
command\ *)
  local -i skipped=$((${answer[1]#* } + 1))
  shift skipped words
  ((CURRENT -= skipped))
  _normal
  ;;
*) return 1 ;;
esac
