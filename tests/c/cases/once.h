#pragma once

static int included_once[] = { __INCLUDE_LEVEL__ };
