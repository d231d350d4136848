#include <assert.h>
#include <fenv.h>
#include <simdmath.h>

static volatile double one = 1, tiny = 0x1p-80;
static volatile vec_float4 sink, large = {1, 1, 1e30f, 1};
static volatile vec_double2 wide_sink, halves = {2.5, 2.5};

static void rounding(void) {
    assert(fegetround() == FE_TONEAREST && one + tiny == 1);
    assert(fesetround(FE_UPWARD) == 0 && fegetround() == FE_UPWARD && one + tiny > 1);
    assert(rintd2(halves)[0] == 3 && rintd2(halves)[1] == 2 && rint(halves[1]) == 3);
    assert(fesetround(FE_DOWNWARD | FE_UPWARD_1) == 0 && one - tiny < 1);
    assert(llrintd2(halves)[0] == 2 && llrintd2(halves)[1] == 3 && spu_mffpscr()[0] >> 8 == 0xE);
    assert(fesetround(FE_TOWARDZERO) == 0 && -one - tiny == -1 && spu_mffpscr()[0] >> 8 == 6);
    assert(fesetround(2) && fesetround(0xC01) && fesetround(-1) && fegetround() == FE_TOWARDZERO);
    fesetenv(FE_DFL_ENV);
    assert(fegetround() == FE_TONEAREST && !fetestexcept(FE_ALL_EXCEPT));
}

static void flags(void) {
    sink = large * large;
    assert(fetestexcept(FE_ALL_EXCEPT) == (FE_OVERFLOW_SNGL_2 | FE_DIFF_SNGL_2));
    sink = spu_re((vec_float4){one, 0, 1, 1});
    assert(fetestexcept(FE_DIVBYZERO) == FE_DIVBYZERO_SNGL_1);
    feclearexcept(FE_ALL_EXCEPT);
    wide_sink = halves * (vec_double2){1, 1e308};
    assert(fetestexcept(FE_ALL_EXCEPT) == (FE_OVERFLOW_DBL_1 | FE_INEXACT_DBL_1));

    fexcept_t saved;
    fenv_t held;
    fegetexceptflag(&saved, FE_OVERFLOW);
    assert(feholdexcept(&held) == 0 && !fetestexcept(FE_ALL_EXCEPT));
    wide_sink = halves * (vec_double2){NAN, 1};
    assert(fetestexcept(FE_NC_NAN) == FE_NC_NAN_DBL);
    feupdateenv(&held);
    assert(fetestexcept(FE_NC_NAN | FE_INEXACT) == (FE_NC_NAN_DBL | FE_INEXACT_DBL_1));
    fesetexceptflag(&saved, FE_ALL_EXCEPT);
    assert(fetestexcept(FE_ALL_EXCEPT) == FE_OVERFLOW_DBL_1);

    void (*volatile linked)(int) = feraiseexcept;
    for (int flag = 1; flag & FE_ALL_EXCEPT; flag <<= 1) {
        feclearexcept(FE_ALL_EXCEPT);
        linked(flag);
        fegetenv(&held);
        assert(held == flag);
    }
}

int main(void) {
    rounding();
    flags();
}
