/* Slots as ClassAds, with HTCondor's attributes. The caller owns each result. */
#pragma once

#include "sched/ledger.h"

/* What does not change as jobs come and go. */
Ad *slot_ad_fixed(const Machine *machine, size_t slot);
/* The same as if all its cards were like this one. */
Ad *slot_ad_as_card(const Machine *machine, size_t slot, const Asset *card);
/* With what is left in it for a job that wants `share_mb` of a GPU, or whole ones for 0. */
Ad *slot_ad_offered(const Ledger *ledger, size_t slot, int64_t share_mb);
/* The same for a listing, which also says what is offline. */
Ad *slot_ad_listed(const Ledger *ledger, size_t slot);
/* The job's own slot: a dynamic one, or the static one that it has. */
Ad *slot_ad_claimed(const Machine *machine, const Claim *claim, const Ad *job);
