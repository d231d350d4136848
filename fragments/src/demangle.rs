//! The source's names for the symbols of C++ and of Rust.

use std::borrow::Cow;

use cpp_demangle::{DemangleOptions, Symbol};

fn demangle<'a>(symbol: &'a str, options: &DemangleOptions) -> Cow<'a, str> {
    if let Ok(name) = rustc_demangle::try_demangle(symbol)
        && let (whole, plain) = (name.to_string(), format!("{name:#}"))
        // Only a hash tells one of Rust's from a variable of C++.
        && whole != plain
    {
        return plain.replace(&format!("{}::", crate::rustc::CRATE), "").into();
    }
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    parsed.and_then(|it| it.demangle_with_options(options).ok()).map_or(symbol.into(), Cow::Owned)
}

/// Such as `game::Ship::burn`. Any other symbol stays as it is.
pub(crate) fn name(symbol: &str) -> Cow<'_, str> {
    demangle(symbol, &DemangleOptions::new().no_params().no_return_type())
}

/// The same with the types of the parameters, which tell overloads apart.
pub(crate) fn signature(symbol: &str) -> Cow<'_, str> {
    demangle(symbol, &DemangleOptions::new())
}
