# shellcheck shell=bash disable=SC2154 # `work` is set by check.
# The checks that pass or fail: allot's answers beside nvidia-smi's and CUDA's.

passed=0 failed=0
cards=() whole=() slices=() # full ids: all cards; those not in MIG mode; MIG slices
declare -A card_of

heading() { printf '\n%s\n' "$*"; }
note() { printf '      %s\n' "$*"; }

# expect WHAT FOUND RIGHT
expect() {
  if [[ $2 == "$3" ]]; then
    printf 'ok    %s\n' "$1"
    passed=$((passed + 1))
  else
    printf 'FAIL  %s: "%s", but should be "%s"\n' "$1" "$2" "$3"
    failed=$((failed + 1))
  fi
}

# smi CARD FIELD: nothing where this driver or card has no such figure.
smi() {
  local value
  value=$(nvidia-smi -i "$1" --query-gpu="$2" --format=csv,noheader,nounits 2>/dev/null) &&
    [[ $value != *N/A* && $value != \[* ]] && echo "$value"
}

read_nvidia_smi() {
  local id
  for id in $(nvidia-smi -L | sed -n 's/.*(UUID: \([^)]*\)).*/\1/p'); do
    if [[ $id == MIG-* ]]; then
      slices+=("$id")
      card_of[$id]=${cards[-1]}
    else
      cards+=("$id")
      [[ $(smi "$id" mig.mode.current) == Enabled ]] || whole+=("$id")
    fi
  done
  [[ $((${#whole[@]} + ${#slices[@]})) -gt 0 ]]
}

discover() { "$work/libexec/allot/condor/condor_gpu_discovery" -extra -not-nested "$@"; }
detected() { sed -n 's/^DetectedGPUs="\(.*\)"/\1/p' <<<"$1" | tr -d , | tr ' ' '\n'; }
sorted() { printf '%s\n' "$@" | sort | paste -sd ' '; }

# property OUTPUT ID NAME: what all devices have in common is printed once, after "CUDA".
property() {
  sed -n -e "s/^${2//[^[:alnum:]]/_}$3=//p" -e "s/^CUDA$3=//p" <<<"$1" | tr -d '"' | tail -n 1
}

# sees MASK [OPTION...]: the full ids that CUDA shows under that CUDA_VISIBLE_DEVICES.
sees() { CUDA_VISIBLE_DEVICES=$1 "$work/cuda_sees" "${@:2}" | paste -sd ' '; }

# A driver before 470 has no UUID for a slice, and CUDA gives its card's.
as_cuda_names() { if [[ $1 == MIG-GPU-* ]]; then echo "${card_of[$1]}"; else echo "$1"; fi; }

# Does nothing if nvidia-smi has no figure to compare with.
expect_if_known() { [[ -z $3 ]] || expect "$@"; }

compare_card() {
  local output=$1 card=$2 bus total reserved memory
  bus=$(smi "$card" pci.bus_id)
  expect_if_known "$card: name" "$(property "$output" "$card" DeviceName)" "$(smi "$card" name)"
  expect_if_known "$card: bus address" "$(property "$output" "$card" DevicePciBusId)" "${bus#0000}"
  expect_if_known "$card: capability" "$(property "$output" "$card" Capability)" \
    "$(smi "$card" compute_cap)"
  expect_if_known "$card: driver" "$(property "$output" "$card" NvidiaDriver)" \
    "$(smi "$card" driver_version)"
  total=$(smi "$card" memory.total) reserved=$(smi "$card" memory.reserved)
  memory=$(property "$output" "$card" GlobalMemoryMb)
  [[ -n $total && -n $reserved ]] || return 0
  # Three figures are each rounded to a MiB.
  local usable=$((total - reserved))
  ((${memory:-0} >= usable - 2 && ${memory:-0} <= usable + 2)) && memory=$usable
  expect "$card: memory, total less reserved" "$memory" "$usable"
}

compare_discovery() {
  heading "Discovery, against nvidia-smi"
  local output card found
  output=$(discover -uuid)
  mapfile -t found < <(detected "$output")
  expect "the devices" "$(sorted "${found[@]}")" "$(sorted "${whole[@]}" "${slices[@]}")"
  for card in "${whole[@]}"; do
    compare_card "$output" "$card"
  done
}

# Each id that discovery prints under the flags must lead CUDA to the device that it describes.
compare_id_form() {
  local output id uuid ids
  output=$(discover "$@")
  mapfile -t ids < <(detected "$output")
  for id in "${ids[@]}"; do
    uuid=$(property "$output" "$id" DeviceUuid)
    [[ $uuid == MIG-* ]] || uuid=GPU-$uuid
    expect "$*${CUDA_DEVICE_ORDER:+ under $CUDA_DEVICE_ORDER}: $id" \
      "$(sees "${id#CUDA}")" "$(as_cuda_names "$uuid")"
  done
}

compare_ids() {
  heading "Ids, against CUDA"
  compare_id_form -short-uuid
  compare_id_form -uuid
  compare_id_form -by-index
  CUDA_DEVICE_ORDER=PCI_BUS_ID compare_id_form -by-index
  compare_id_form --distinct-shares -repeat 2 2>/dev/null
  expect "a job without a GPU sees none" "$(sees 10000)" ""
  [[ ${#whole[@]} -lt 2 ]] ||
    expect "two full ids, in their order" \
      "$(sees "${whole[1]},${whole[0]}")" "${whole[1]} ${whole[0]}"
}

# The first peak that the monitor reports for the device. It ends when its output is closed.
monitored_peak() {
  local name value rest peak=
  while read -r name value rest; do
    [[ $name == UptimeGPUsMemoryPeakUsage ]] && peak=$rest
    [[ $name == - && $value == "${1//[^[:alnum:]]/_}" ]] && echo "$peak" && return
    [[ $name == - ]] && peak=
  done < <(_CONDOR_ALLOT_USAGE_INTERVAL=0.2 timeout 120 \
    "$work/libexec/allot/condor/condor_gpu_utilization" 2>/dev/null)
}

compare_usage() {
  heading "Usage, against a process that holds 256 MiB"
  local devices=("${whole[@]}" "${slices[@]}") holder held peak
  exec {held}< <(CUDA_VISIBLE_DEVICES=${devices[0]} exec "$work/cuda_sees" --hold 256)
  holder=$!
  if ! read -r -t 120 -u "$held" _; then
    note "not checked: ${devices[0]} gives no context with that much"
  elif [[ ${#whole[@]} -gt 0 && -z $(smi "${devices[0]}" memory.total) ]]; then
    note "not checked: ${devices[0]} has no memory figure"
  else
    peak=$(monitored_peak "${devices[0]}")
    ((${peak:-0} < 256)) || peak="256 or more"
    expect "${devices[0]}: peak memory in MiB" "$peak" "256 or more"
  fi
  kill "$holder" 2>/dev/null
  exec {held}<&-
}
