//! `SpuData` for a fieldless enum.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{DataEnum, DeriveInput, Error, Fields, Ident, Meta, Result, Token};

use crate::attributes::{Attributes, Place};

pub fn expand(
    input: &DeriveInput,
    data: &DataEnum,
    attributes: &Attributes,
    krate: &TokenStream,
) -> Result<TokenStream> {
    let name = &input.ident;
    let Attributes { c_name, doc, .. } = attributes;
    let variants = variant_attributes(data)?;
    let ident: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let Some(first) = ident.first() else {
        return Err(Error::new_spanned(name, "a C enum needs at least one variant"));
    };
    let variant_c_name = variants.iter().map(|variant| &variant.c_name);
    let variant_doc = variants.iter().map(|variant| &variant.doc);
    let integer = integer_type(input)?;
    let as_data = quote!(<#integer as #krate::SpuData>);

    Ok(quote! {
        const _: () = {
            #(assert!(
                #name::#ident as i64 == #name::#ident as #integer as i64,
                "a value of this enum does not fit a C `int`; add `#[repr(u32)]` or use smaller values",
            );)*
        };

        #[automatically_derived]
        impl #krate::SpuData for #name {
            const SIZE: usize = #as_data::SIZE;
            const ALIGN: usize = #as_data::ALIGN;
            const CAN_BE_INVALID: bool = true;

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                match #as_data::read(bytes) {
                    #(value if value == Self::#ident as #integer => Self::#ident,)*
                    _ => Self::#first,
                }
            }

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                let value = match self { #(Self::#ident => Self::#ident as #integer),* };
                #as_data::write(&value, bytes);
            }

            fn check(bytes: &[u8]) -> ::core::result::Result<(), #krate::InvalidValue> {
                let value = #as_data::read(bytes) as i64;
                #krate::__derive::check_enum(#c_name, value, &[#(Self::#ident as i64),*])
            }

            fn describe() -> #krate::Type {
                #krate::__derive::enum_type(#c_name, #doc, #as_data::describe(), &[
                    #((#variant_c_name, #variant_doc, Self::#ident as i64)),*
                ])
            }
        }
    })
}

fn variant_attributes(data: &DataEnum) -> Result<Vec<Attributes>> {
    let variants = data.variants.iter().map(|variant| match variant.fields {
        Fields::Unit => Attributes::parse(&variant.ident, &variant.attrs, Place::Variant),
        _ => Err(Error::new_spanned(
            &variant.fields,
            "C has only enums without fields; put the enum in a struct beside a `[Word; N]`",
        )),
    });
    variants.collect()
}

/// The integer named by `#[repr]`, or else C's `int`.
fn integer_type(input: &DeriveInput) -> Result<Ident> {
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        for meta in attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
            let Some(ident) = meta.path().get_ident() else { continue };
            match ident.to_string().as_str() {
                "u8" | "i8" | "u16" | "i16" | "u32" | "i32" => return Ok(ident.clone()),
                "u64" | "i64" | "u128" | "i128" | "usize" | "isize" => {
                    return Err(Error::new_spanned(ident, "a C enum has at most 32 bits"));
                }
                _ => {}
            }
        }
    }
    Ok(format_ident!("i32"))
}
