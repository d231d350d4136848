// C and C++ call each other by the SPU's convention.
#include "calls.h"
#include "check.h"

FUNCTIONS(cxx_, DEFINED)
VARYING(cxx_varying, c_list)

int main() {
    CHECK(c_, cxx_)
    check_from_c();
}
