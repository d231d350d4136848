#include "calls.h"
#include "check.h"

FUNCTIONS(c_, DEFINED)
VARYING(c_varying, cxx_list)

void check_from_c(void) { CHECK(cxx_, c_) }
