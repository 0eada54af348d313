/* Taking in submissions. */
#pragma once

#include "daemon/server.h"

Handler intake_reserve;
Handler intake_submit;
