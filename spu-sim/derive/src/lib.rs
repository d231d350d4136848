//! The derive macro behind `spu-data`, which re-exports and documents it.

mod attributes;
mod enums;
mod structs;

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Result, parse_macro_input};

use attributes::{Attributes, Place};

/// Gives a struct or a fieldless enum its SPU layout and its C declaration.
#[proc_macro_derive(SpuData, attributes(spu))]
pub fn derive_spu_data(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand(&input).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    if !input.generics.params.is_empty() {
        let message = "a generic type has no one C declaration; derive SpuData for a concrete type";
        return Err(Error::new_spanned(&input.generics, message));
    }
    match &input.data {
        Data::Struct(data) => {
            let attributes = Attributes::parse(&input.ident, &input.attrs, Place::Struct)?;
            structs::expand(input, data, &attributes, &data_crate(&attributes))
        }
        Data::Enum(data) => {
            let attributes = Attributes::parse(&input.ident, &input.attrs, Place::Enum)?;
            enums::expand(input, data, &attributes, &data_crate(&attributes))
        }
        Data::Union(_) => Err(Error::new_spanned(
            &input.ident,
            "SpuData cannot be derived for a union; use `Word` or `[Word; N]` for data that is \
             sometimes float and sometimes integer",
        )),
    }
}

/// The path of `spu-data` as seen from the crate being compiled, which may know only `spu-jobs`.
fn data_crate(attributes: &Attributes) -> TokenStream {
    if let Some(path) = &attributes.data_crate {
        return quote!(#path);
    }
    match (crate_name("spu-data"), crate_name("spu-jobs")) {
        (Ok(FoundCrate::Name(name)), _) => {
            let name = format_ident!("{name}");
            quote!(::#name)
        }
        (Err(_), Ok(FoundCrate::Name(name))) => {
            let name = format_ident!("{name}");
            quote!(::#name::__data)
        }
        _ => quote!(::spu_data),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_say_what_to_do() {
        let cases = [
            ("struct A<T> { x: T }", "concrete type"),
            ("union A { x: u32 }", "`Word`"),
            ("struct A(u32);", "named fields"),
            ("struct A {}", "at least one field"),
            ("struct A { int: u32 }", "`int` is a keyword in SPU C"),
            ("struct A { vector: u32 }", "`vector` is a keyword in SPU C"),
            ("struct A { größe: u32 }", "not a C identifier"),
            ("struct A { a: u32, #[spu(name = \"a\")] b: u32 }", "called `a` in C"),
            ("struct A { n: usize }", "use `u32`"),
            ("struct A { next: Box<A> }", "`Ea<T>`"),
            ("struct A { next: &'static A }", "`Ea<T>`"),
            ("#[spu(align = 24)] struct A { x: u32 }", "power of two"),
            ("#[spu(packed)] struct A { x: u32 }", "unknown setting"),
            ("#[spu(any_bits)] struct A { x: f32 }", "fields of a struct"),
            ("enum A { B(u32) }", "without fields"),
            ("enum A {}", "at least one variant"),
            ("#[repr(u64)] enum A { B }", "at most 32 bits"),
            ("#[spu(align = 16)] enum A { B }", "structs and their fields"),
        ];
        for (source, expected) in cases {
            let message = expand(&syn::parse_str(source).unwrap()).unwrap_err().to_string();
            assert!(message.contains(expected), "{source}: {message}");
        }
    }
}
