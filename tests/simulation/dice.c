#include "simulation/dice.h"

/* SplitMix64. */
static uint64_t roll(Dice *dice)
{
    uint64_t bits = dice->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

size_t dice_index(Dice *dice, size_t count)
{
    return roll(dice) % count;
}

int64_t dice_between(Dice *dice, int64_t least, int64_t most)
{
    return least + (int64_t)dice_index(dice, (size_t)(most - least + 1));
}

bool dice_chance(Dice *dice, int64_t percent)
{
    return dice_between(dice, 1, 100) <= percent;
}
