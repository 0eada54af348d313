# shellcheck shell=bash disable=SC2154 # The device lists are set by comparisons.sh.
# What real drivers do where NVIDIA's and AMD's documents are silent. Nothing here passes or fails.

# try WHAT MASK
try() {
  local seen start
  seen=$(sees "$2" --details 2>"$work/start" | grep -o '[GM][PI][UG]-[-0-9a-f]*' | paste -sd ' ')
  start=$(sed 's/ after.*//' "$work/start" | paste -sd ' ')
  note "$1: CUDA shows ${seen:-nothing} ($start)"
}

# facts KIND: those lines of nvml_facts, without their first word.
facts() { sed -n "s/^$1 //p" "$work/facts"; }
note_facts() { facts "$1" | sed 's/^/      /'; }

# with_node_hidden HOW: runs CUDA and NVML in a private mount namespace, without the first card.
with_node_hidden() {
  local node
  node=${ALLOT_SYSROOT:-}/dev/nvidia$(facts minor | sed -n "s/^${whole[0]} //p")
  # shellcheck disable=SC2016 # The inner shell expands these.
  unshare --user --map-root-user --mount bash -c '
    if [[ $1 == null ]]; then
      mount --bind /dev/null "$2"
    else
      mount --bind "$2" "$2" && mount -o remount,bind,nodev "$2"
    fi || exit
    if (: <"$2") 2>/dev/null; then echo -n "it opens; "; else echo -n "it does not open; "; fi
    echo -n "CUDA shows $("$3/cuda_sees" 2>&1 | paste -sd " "); "
    "$3/nvml_facts" 2>&1 | sed -n -e "/^NVML/p" -e "s/^count //p" | paste -sd " "' \
    bash "$1" "$node" "$work" 2>&1 || echo "not tried: this needs user and mount namespaces"
}

point_hidden_node() {
  heading "What do CUDA and NVML do when one card's device node, among several, is out of reach?"
  if [[ ${#whole[@]} -lt 2 ]]; then
    note "not tried: this needs two cards"
    return
  fi
  note "${whole[0]} refused with EACCES: $(with_node_hidden nodev)"
  note "${whole[0]} replaced by /dev/null: $(with_node_hidden null)"
}

point_odd_masks() {
  heading "How does CUDA read a CUDA_VISIBLE_DEVICES that repeats a device or mixes forms?"
  if [[ ${#whole[@]} -gt 0 ]]; then
    try "one id twice" "${whole[0]},${whole[0]}"
    try "two spellings of one id" "${whole[0]},${whole[0]:0:12}"
    try "an index twice" 0,0
  fi
  if [[ ${#whole[@]} -gt 1 ]]; then
    CUDA_DEVICE_ORDER=PCI_BUS_ID try "an id, then an index" "${whole[0]},$(smi "${whole[1]}" index)"
    CUDA_DEVICE_ORDER=PCI_BUS_ID try "an index, then an id" "$(smi "${whole[1]}" index),${whole[0]}"
  else
    note "mixed forms not tried: this needs two cards"
  fi
}

point_mig() {
  heading "Which ids of MIG slices work, how many does a process see, and what does NVML say?"
  note_facts slots
  if [[ ${#slices[@]} == 0 ]]; then
    note "slices not tried: there are none"
    return
  fi
  try "a shortened id" "${slices[0]:0:12}"
  try "the form MIG-GPU-CARD/GI/CI" "$(facts path | head -n 1)"
  [[ ${#slices[@]} -lt 2 ]] || try "two slices" "${slices[0]},${slices[1]}"
  [[ ${#whole[@]} == 0 ]] || try "a card and a slice" "${whole[0]},${slices[0]}"
  note_facts errors
  note "whether a slice that is made again keeps its UUID is not tried, as that changes the card;"
  note "compare these with a later run: ${slices[*]}"
}

point_figures() {
  heading "Does NVML alone give CUDA's memory and multiprocessors? How soon does each start?"
  local output card memory units
  output=$(discover -uuid)
  for card in "${whole[@]}" "${slices[@]}"; do
    read -r _ memory units < <(sees "$card" --details 2>/dev/null)
    note "$card: discovery $(property "$output" "$card" GlobalMemoryMb) MiB," \
      "$(property "$output" "$card" ComputeUnits) units; CUDA $memory MiB, $units units"
  done
  note_facts figures
  note_facts start
  note "$("$work/cuda_sees" --details 2>&1 >/dev/null)"
}

point_other_settings() {
  heading "What of vGPU guests, Intel's cards, current ROCm and containers?"
  note_facts virtualization
  local vendor intel=0
  for vendor in "${ALLOT_SYSROOT:-}"/sys/class/drm/renderD*/device/vendor; do
    [[ $(cat "$vendor" 2>/dev/null) == 0x8086 ]] || continue
    intel=$((intel + 1))
    note "Intel: ${vendor%/*} holds $(cd "${vendor%/*}" && echo *)"
  done
  [[ $intel -gt 0 ]] || note "Intel: no card"
  if command -v rocminfo >/dev/null; then
    note "ROCm's ids: $(rocminfo | grep -o 'GPU-[0-9a-fX]*' | paste -sd ' ')"
    note "discovery's: $(detected "$(discover -hip -uuid)" | paste -sd ' ')"
  else
    note "ROCm: not tried, for want of rocminfo"
  fi
  note "containers, and an empty ZE_AFFINITY_MASK: not tried, for want of an image or a runtime"
}

report_open_points() {
  heading "Open points: for information"
  "$work/nvml_facts" >"$work/facts"
  point_hidden_node
  point_odd_masks
  point_mig
  point_figures
  point_other_settings
}
