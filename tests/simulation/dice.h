/* Seeded random numbers that are the same on every machine. {seed} is a set of dice. */
#pragma once

#include "base/memory.h"

typedef struct {
    uint64_t state;
} Dice;

/* From `least` to `most`, both included. */
int64_t dice_between(Dice *dice, int64_t least, int64_t most);
bool dice_chance(Dice *dice, int64_t percent);
size_t dice_index(Dice *dice, size_t count);
#define DICE_PICK(dice, array) ((array)[dice_index((dice), COUNT_OF(array))])
