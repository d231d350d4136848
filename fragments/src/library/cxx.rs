//! The index of the C++ library in `fragments/cxx`.

use super::{Header, Member};

pub(crate) const HEADERS: &[Header] = headers! {
    in "cxx":
    "algorithm" "array" "cassert" "cctype" "cerrno" "cfloat" "cinttypes" "climits" "cmath" "csetjmp"
    "cstdarg" "cstddef" "cstdint" "cstdio" "cstdlib" "cstring" "ctime" "functional" "initializer_list"
    "iterator" "limits" "new" "numeric" "string" "type_traits" "utility" "private/abs" "private/cxx"
};

pub(super) const MEMBERS: &[Member] = members! {
    in "cxx":
    "abi.c": __dso_handle __cxa_pure_virtual __cxa_deleted_virtual __cxa_atexit __spu_never_at_exit
        __cxa_guard_acquire __cxa_guard_release;
    "new.c": _Znwm _Znam _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t
        _ZdlPvRKSt9nothrow_t _ZdaPvRKSt9nothrow_t _ZnwmSt11align_val_t _ZnamSt11align_val_t
        _ZnwmSt11align_val_tRKSt9nothrow_t _ZnamSt11align_val_tRKSt9nothrow_t _ZdlPvSt11align_val_t
        _ZdaPvSt11align_val_t _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t;
};
