//! The index of the C library in `fragments/library`.

use super::Member;

macro_rules! headers {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../library/include/", $name)))),*]
    };
}

macro_rules! members {
    ($($name:literal: $($symbol:ident)*;)*) => {
        &[$((
            $name,
            &[$(stringify!($symbol)),*],
            include_str!(concat!("../../library/src/", $name)),
        )),*]
    };
}

/// Each header's name and text.
pub(crate) const HEADERS: &[(&str, &str)] = headers! {
    "private/function.inc"
};

pub(super) const MEMBERS: &[Member] = members! {
    "start.s": _start;
    "exit.s": exit _Exit _exit __exit_hook abort __spu_fail;
    "print.s": printf puts putchar;
};
