//! The routines that generated code calls, under libgcc's names.

macro_rules! members {
    ($($name:literal: $($symbol:ident)*;)*) => {
        &[$(($name, &[$(stringify!($symbol)),*], include_str!(concat!("../runtime/", $name))),)*]
    };
}

/// The runtime as members of a library: each file's name, the symbols that it defines, and its text.
pub const RUNTIME: &[(&str, &[&str], &str)] = members! {
    "divide32.c": __divsi3 __modsi3 __udivsi3 __umodsi3;
    "divide64.c": __divdi3 __moddi3 __udivdi3 __umoddi3;
    "divide_double.c": __divdf3;
    "convert.c": __fixdfdi __fixdfsi __fixunsdfdi __fixunsdfsi __floatdisf __floatundisf;
    "gcc.c": __muldi3 __clzdi2 __ctzdi2 __popcountdi2 __fixsfdi __fixunssfdi __ffsdi2 __paritydi2
        __clrsbdi2 __clzsi2 __ctzsi2 __popcountsi2 __paritysi2 __bswapsi2 __bswapdi2 __negdi2
        __ashldi3 __lshrdi3 __ashrdi3 __cmpdi2 __ucmpdi2 __unorddf2 __floatsidf __floatunsidf
        __floatdidf __floatundidf __float_unssidf __float_unsdidf __divv2df3 __udivmoddi4 __powidf2
        __powisf2 __muldc3 __divdc3;
    "cache.c": __ea_local_store __cache_flush __cache_evict __cache_fetch_dirty
        __cache_fetch __cache_touch __cache_read __cache_write;
    "tags.c": __mfc_tag_reserve __mfc_tag_release __mfc_multi_tag_reserve __mfc_multi_tag_release;
    "trapping.c": __addvsi3 __subvsi3 __mulvsi3 __addvdi3 __subvdi3 __mulvdi3 __negvsi2 __absvsi2
        __negvdi2 __absvdi2;
    "wide.c": __addti3 __subti3 __ashlti3 __lshrti3 __ashrti3 __ucmpti2 __cmpti2 __multi3
        __udivmodti4 __udivti3 __umodti3 __divti3 __modti3 __floatuntidf __floattidf __fixunsdfti
        __fixdfti;
};
