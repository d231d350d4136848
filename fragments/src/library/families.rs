//! Libraries in the manner of IBM's SDK, where each function `NAME` also has a header of its own that
//! defines it inline as `_NAME`. Those headers, and whatever else only lists the names, are made here.

use super::{Header, Member};

macro_rules! source {
    ($name:literal) => {
        ($name, include_str!(concat!("../../library/include/", $name)))
    };
}

/// The header `PREFIXNAME.h`, with its text in pieces.
macro_rules! own_header {
    ($prefix:literal, $function:ident, $($text:expr),*) => {
        (concat!($prefix, stringify!($function), ".h"), concat!($($text),*))
    };
}

/// The functions that are inline in `simdmath.h` itself. PSL1GHT starts their headers' names with `_`.
macro_rules! inline_simdmath {
    ($($function:ident)*) => {
        const INLINE_SIMDMATH_HEADERS: &[Header] = &[
            $(inline_simdmath!("simdmath/", $function), inline_simdmath!("simdmath/_", $function)),*
        ];
    };
    ($prefix:literal, $function:ident) => {
        own_header!(
            $prefix, $function,
            "#include <simdmath.h>\n#define _", stringify!($function), " ", stringify!($function)
        )
    };
}

/// The functions that `simdmath.h` only declares, by the file that defines them as `_NAME`. A member
/// of the library gives them their plain names.
macro_rules! linked_simdmath {
    ($($file:literal: $($function:ident)*;)*) => {
        const LINKED_SIMDMATH_HEADERS: &[Header] = &[$(
            source!($file),
            $(own_header!("simdmath/", $function, "#include <", $file, ">"),)*
            $(own_header!("simdmath/_", $function, "#include <", $file, ">"),)*
        )*];
        pub(super) const MEMBERS: &[Member] = &[$((
            concat!($file, ".c"),
            &[$(stringify!($function)),*],
            concat!(
                "#include <", $file, ">\n",
                "#define EXPORT(name) __typeof__(_##name) name __attribute__((alias(\"_\" #name)));\n",
                $("EXPORT(", stringify!($function), ")\n"),*
            ),
        )),*];
    };
}

/// Each library's header, which gives the plain names, and the file that defines them as `_NAME`.
macro_rules! libraries {
    ($($header:literal, $file:literal: $($function:ident)*;)*) => {
        const LIBRARY_HEADERS: &[Header] = &[$(
            source!($file),
            ($header, concat!(
                "#include <", $file, ">\n",
                $("#define ", stringify!($function), " _", stringify!($function), "\n"),*
            )),
            $(own_header!("", $function, "#include <", $file, ">"),)*
        )*];
    };
}

pub(super) const HEADERS: [&[Header]; 3] =
    [INLINE_SIMDMATH_HEADERS, LINKED_SIMDMATH_HEADERS, LIBRARY_HEADERS];

inline_simdmath! {
    fabsf4 negatef4 copysignf4 fminf4 fmaxf4 fmaf4 truncf4 floorf4 ceilf4 roundf4 divf4 recipf4
    sqrtf4 rsqrtf4 hypotf4 fmodf4 sincosf4 sinf4 cosf4 tanf4 atan2f4 atanf4 asinf4 acosf4 exp2f4
    expf4 logf4 log2f4 log10f4 powf4 divd2 recipd2 rsqrtd2 powd2 fabsd2 floord2 ceild2 truncd2
    roundd2 sqrtd2 sind2 cosd2 tand2 expd2 logd2
}

linked_simdmath! {
    "private/simdmath/parts4.h": is0denormf4 isnormalf4 isnanf4 isinff4 isfinitef4 isunorderedf4
        signbitf4 fpclassifyf4 isequalf4 isgreaterf4 isgreaterequalf4 islessf4 islessequalf4
        islessgreaterf4 ilogbf4 logbf4 frexpf4 ldexpf4 scalbnf4 modff4 nextafterf4 fdimf4 remquof4
        remainderf4 rintf4 nearbyintf4 irintf4 iroundf4 llrintf4 llroundf4;
    "private/simdmath/series4.h": expm1f4 log1pf4 cbrtf4 sinhf4 coshf4 tanhf4 asinhf4 acoshf4
        atanhf4 erff4 erfcf4 lgammaf4 tgammaf4;
    "private/simdmath/double2.h": asind2 acosd2 atand2 exp2d2 log2d2 log10d2 cbrtd2 expm1d2 log1pd2
        logbd2 sinhd2 coshd2 tanhd2 asinhd2 acoshd2 atanhd2 erfd2 erfcd2 lgammad2 tgammad2 fmind2
        fmaxd2 fmodd2 hypotd2 atan2d2 fdimd2 remainderd2 nextafterd2 ilogbd2 fpclassifyd2 llroundd2
        isnand2 isinfd2 isfinited2 isnormald2 signbitd2 isgreaterd2 isgreaterequald2 islessd2
        islessequald2 islessgreaterd2 isunorderedd2 isequald2 is0denormd2 copysignd2 negated2 fmad2
        rintd2 nearbyintd2 llrintd2 sincosd2 modfd2 frexpd2 remquod2 ldexpd2 scalbllnd2;
    "private/simdmath/integers.h": negatei4 absi4 negatell2 llabsi2 divi4 divu4 lldivi2 lldivu2;
}

libraries! {
    "libgmath.h", "private/ibm/gmath.h": sin8 sin8_v sin14 sin14_v sin18 sin18_v cos8 cos8_v cos14
        cos14_v cos18 cos18_v tan8 tan8_v tan14 tan14_v tan18 tan18_v;
    "libmatrix.h", "private/ibm/matrix.h": transpose_matrix4x4 identity_matrix4x4;
    "private/ibm/misc_names.h", "private/ibm/misc.h": copy_to_ls copy_from_ls min_float_v max_float_v
        min_int_v max_int_v clamp_0_to_1 clamp_0_to_1_v clamp_minus1_to_1 clamp_minus1_to_1_v
        rand_0_to_1 rand_0_to_1_v rand_minus1_to_1 rand_minus1_to_1_v;
    "libvector.h", "private/ibm/vector.h": sum_across_float3 sum_across_float4 cross_product3
        lerp_vec4 load_vec_float4 load_vec_int4 dot_product3_v length_vec3_v inv_length_vec3_v
        normalize3_v cross_product3_v dot_product3 dot_product4 length_vec3 length_vec4
        inv_length_vec3 inv_length_vec4 normalize3 normalize4;
    "libsync.h", "private/ibm/sync.h": atomic_read atomic_set atomic_add_return atomic_sub_return
        atomic_sub_and_test mutex_init mutex_trylock mutex_lock mutex_unlock cond_init cond_wait
        cond_signal cond_broadcast init_completion complete complete_all wait_for_completion
        atomic_add atomic_sub atomic_inc_return atomic_dec_return atomic_inc atomic_dec
        atomic_dec_and_test;
}
