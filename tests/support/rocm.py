"""Which AMD cards a HIP program would see: ROCr filters first, and HIP indexes what is left."""

import re


def uuid_of(card):
    return card.get("uuid", "GPU-XX")


def by_index(entry, cards):
    return [cards[int(entry)]] if re.fullmatch(r"\d+", entry) and int(entry) < len(cards) else []


def by_uuid(entry, cards):
    """Every card whose id begins so. A card without a UUID matches nothing."""
    if not re.fullmatch(r"GPU-[0-9A-F]{1,16}", entry.upper()):
        return []
    return [card for card in cards if uuid_of(card).upper().startswith(entry.upper())]


def rocr_filter(mask, cards):
    """Stops at a bad, ambiguous or repeated entry."""
    kept = []
    for entry in mask.split(","):
        named = by_index(entry.strip(), cards) or by_uuid(entry.strip(), cards)
        if len(named) != 1 or named[0] in kept:
            break
        kept += named
    return kept


def hip_filter(mask, cards):
    """Takes a UUID's first match, skips repeats, and stops at a bad entry."""
    kept = []
    for entry in mask.split(","):
        named = by_index(entry, cards) or by_uuid(entry, cards)
        if not named:
            break
        if named[0] not in kept:
            kept.append(named[0])
    return kept


def resolve(cards, environment, opencl=False):
    """The records seen, in the program's order; through ROCm's OpenCL if `opencl`."""
    if "ROCR_VISIBLE_DEVICES" in environment:
        cards = rocr_filter(environment["ROCR_VISIBLE_DEVICES"], cards)
    masks = ["GPU_DEVICE_ORDINAL"] if opencl else ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"]
    for name in masks:
        if name in environment:
            return hip_filter(environment[name], cards)
    return cards
