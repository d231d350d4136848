//! `SpuData` and the field constants of a struct.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DataStruct, DeriveInput, Error, Fields, Ident, Result, Type, Visibility};

use crate::attributes::{Attributes, Place};

struct Member<'a> {
    ident: &'a Ident,
    visibility: &'a Visibility,
    ty: &'a Type,
    attributes: Attributes,
}

pub fn expand(
    input: &DeriveInput,
    data: &DataStruct,
    attributes: &Attributes,
    krate: &TokenStream,
) -> Result<TokenStream> {
    let members = members(input, data)?;
    let name = &input.ident;
    let Attributes { c_name, doc, align, .. } = attributes;
    let count = members.len();
    let index: Vec<_> = (0..count).collect();
    let ident: Vec<_> = members.iter().map(|member| member.ident).collect();
    let rust_name = ident.iter().map(|ident| ident.unraw().to_string());
    let member_c_name = members.iter().map(|member| &member.attributes.c_name);
    let member_doc = members.iter().map(|member| &member.attributes.doc);
    let member_align: Vec<_> = members.iter().map(|member| member.attributes.align).collect();
    let as_data: Vec<_> = members
        .iter()
        .map(|Member { ty, .. }| quote_spanned!(ty.span()=> <#ty as #krate::SpuData>))
        .collect();
    let is_checked: Vec<_> = members.iter().map(|member| !member.attributes.any_bits).collect();
    let any_bits = is_checked.iter().map(|checked| (!checked).then(|| quote!(.with_any_bits())));
    let constants =
        members.iter().enumerate().map(|(at, member)| field_constant(at, member, krate));

    Ok(quote! {
        #[allow(dead_code)]
        impl #name {
            const __SPU_LAYOUT: #krate::__derive::Layout<#count> = #krate::__derive::Layout::new(
                [#(#as_data::SIZE),*],
                [#(#krate::__derive::max(#as_data::ALIGN, #member_align)),*],
                #align,
            );
            #(#constants)*
        }

        #[automatically_derived]
        impl #krate::SpuData for #name {
            const SIZE: usize = Self::__SPU_LAYOUT.size;
            const ALIGN: usize = Self::__SPU_LAYOUT.align;
            const CAN_BE_INVALID: bool = #(#is_checked && #as_data::CAN_BE_INVALID)||*;

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                let bytes = &bytes[..Self::__SPU_LAYOUT.size];
                Self { #(#ident: #as_data::read(&bytes[const { Self::__SPU_LAYOUT.offset(#index) }..])),* }
            }

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                let bytes = &mut bytes[..Self::__SPU_LAYOUT.size];
                #(
                    #as_data::write(&self.#ident, &mut bytes[const { Self::__SPU_LAYOUT.offset(#index) }..]);
                    bytes[const { Self::__SPU_LAYOUT.padding_after(#index) }].fill(0);
                )*
            }

            fn check(bytes: &[u8]) -> ::core::result::Result<(), #krate::InvalidValue> {
                #(if #is_checked {
                    #krate::__derive::in_field(
                        #as_data::check(&bytes[const { Self::__SPU_LAYOUT.offset(#index) }..]),
                        #rust_name,
                    )?;
                })*
                ::core::result::Result::Ok(())
            }

            fn describe() -> #krate::Type {
                #krate::__derive::struct_type(#c_name, #doc, &Self::__SPU_LAYOUT, [
                    #((#member_c_name, #member_doc, #as_data::describe() #any_bits)),*
                ])
            }
        }
    })
}

fn members<'a>(input: &DeriveInput, data: &'a DataStruct) -> Result<Vec<Member<'a>>> {
    if data.fields.is_empty() {
        return Err(Error::new_spanned(&input.ident, "a C struct needs at least one field"));
    }
    if let Fields::Unnamed(fields) = &data.fields {
        return Err(Error::new_spanned(fields, "a C struct needs named fields"));
    }
    let mut members: Vec<Member> = Vec::new();
    for field in &data.fields {
        let Some(ident) = &field.ident else { continue };
        refuse_host_type(&field.ty)?;
        let attributes = Attributes::parse(ident, &field.attrs, Place::Field)?;
        if members.iter().any(|member| member.attributes.c_name == attributes.c_name) {
            let message = format!("another field is also called `{}` in C", attributes.c_name);
            return Err(Error::new_spanned(ident, message));
        }
        members.push(Member { ident, visibility: &field.vis, ty: &field.ty, attributes });
    }
    Ok(members)
}

/// Names the fix for the types that are most often tried. The trait bound refuses the others.
fn refuse_host_type(ty: &Type) -> Result<()> {
    const POINTER: &str = "an SPU cannot follow a host pointer; use an array `[T; N]`, or `Ea<T>` \
                           for an address in main memory";
    let message = match ty {
        Type::Array(array) => return refuse_host_type(&array.elem),
        Type::Reference(_) | Type::Ptr(_) => POINTER,
        Type::Path(path) => {
            let last = path.path.segments.last().map(|segment| segment.ident.to_string());
            match last.as_deref() {
                Some("usize" | "isize") => {
                    "this type's size depends on the host; use `u32` or `i32`"
                }
                Some("Box" | "Vec" | "Rc" | "Arc") => POINTER,
                _ => return Ok(()),
            }
        }
        _ => return Ok(()),
    };
    Err(Error::new_spanned(ty, message))
}

fn field_constant(index: usize, member: &Member, krate: &TokenStream) -> TokenStream {
    let Member { ident, visibility, ty, attributes } = member;
    let rust_name = ident.unraw().to_string();
    let constant = format_ident!("{}", rust_name.to_uppercase(), span = ident.span());
    let doc = format!("Where `{rust_name}` lies in this struct, as an SPU sees it.");
    let c_name = &attributes.c_name;
    quote! {
        #[doc = #doc]
        #visibility const #constant: #krate::Field<Self, #ty> =
            #krate::__derive::field(#c_name, Self::__SPU_LAYOUT.offset(#index));
    }
}
