/* Which handler answers which request. */
#pragma once

#include "daemon/server.h"

Handler requests_handle;
