//! `#[derive(SpuData)]` for the SPU, where a type must itself have the layout that main memory has.
//!
//! A derive cannot add a `repr`, so `derive` itself is replaced by one that does. rustc builds this with no
//! other crate at hand. The host's derive has refused what C cannot declare, so little is checked here.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

const INTEGERS: [&str; 6] = ["u8", "i8", "u16", "i16", "u32", "i32"];

/// A struct, an enum, a field or a variant.
#[core::prelude::v1::derive(Default)]
struct Item {
    /// The tokens inside `#[spu(...)]`, and those inside `#[repr(...)]`.
    settings: Vec<String>,
    reprs: Vec<String>,
    visibility: String,
    is_enum: bool,
    name: String,
    /// What follows the name.
    rest: Vec<TokenTree>,
}

fn is(token: &TokenTree, text: &str) -> bool {
    matches!(token, TokenTree::Ident(_) | TokenTree::Punct(_)) && token.to_string() == text
}

/// Tokens, with those that a macro has grouped invisibly in place of their group.
fn opened(stream: TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => opened(group.stream()),
        token => vec![token],
    };
    stream.into_iter().flat_map(open).collect()
}

impl Item {
    fn parse(mut tokens: &[TokenTree]) -> Item {
        let mut item = Item::default();
        loop {
            tokens = match tokens {
                [hash, TokenTree::Group(attribute), rest @ ..] if is(hash, "#") => {
                    if let [name, TokenTree::Group(list)] = &opened(attribute.stream())[..] {
                        let words = opened(list.stream()).into_iter().map(|it| it.to_string());
                        match &*name.to_string() {
                            "spu" => item.settings.extend(words),
                            "repr" => item.reprs.extend(words),
                            _ => {}
                        }
                    }
                    rest
                }
                [first, rest @ ..] if is(first, "pub") || matches!(first, TokenTree::Group(_)) => {
                    item.visibility += &first.to_string();
                    rest
                }
                [first, rest @ ..] if is(first, "struct") || is(first, "enum") => {
                    item.is_enum = is(first, "enum");
                    rest
                }
                [name, rest @ ..] => {
                    return Item { name: name.to_string(), rest: rest.into(), ..item };
                }
                [] => return item,
            };
        }
    }

    fn setting(&self, key: &str) -> Option<&str> {
        self.settings.windows(3).find(|it| it[0] == key && it[1] == "=").map(|it| &*it[2])
    }

    fn plain_name(&self) -> &str {
        self.name.trim_start_matches("r#")
    }

    /// As a string literal.
    fn c_name(&self) -> String {
        self.setting("name").map_or_else(|| format!("{:?}", self.plain_name()), Into::into)
    }

    /// Its fields or variants.
    fn parts(&self) -> Option<Vec<Item>> {
        let [TokenTree::Group(body)] = &self.rest[..] else { return None };
        let mut depth = 0;
        let is_between = |token: &TokenTree| {
            depth += i32::from(is(token, "<")) - i32::from(is(token, ">"));
            is(token, ",") && (depth == 0 || self.is_enum)
        };
        Some(
            opened(body.stream())
                .split_mut(is_between)
                .filter(|it| !it.is_empty())
                .map(|it| Item::parse(it))
                .collect(),
        )
    }
}

fn tokens(text: &str) -> TokenStream {
    text.parse().expect("it is made of whole tokens")
}

#[proc_macro_attribute]
pub fn derive(traits: TokenStream, definition: TokenStream) -> TokenStream {
    let mut attribute = tokens("::core::prelude::v1::derive");
    attribute.extend([TokenTree::from(Group::new(Delimiter::Parenthesis, traits.clone()))]);
    let mut result = tokens("#");
    result.extend([TokenTree::from(Group::new(Delimiter::Bracket, attribute))]);
    if opened(traits).iter().any(|it| is(it, "SpuData")) {
        let item = Item::parse(&opened(definition.clone()));
        let is_laid_out =
            |it: &String| ["C", "transparent"].iter().chain(&INTEGERS).any(|repr| repr == it);
        if !item.reprs.iter().any(is_laid_out) {
            result.extend(tokens(if item.is_enum { "#[repr(i32)]" } else { "#[repr(C)]" }));
        }
        result
            .extend(item.setting("align").map(|align| tokens(&format!("#[repr(align({align}))]"))));
    }
    result.extend(definition);
    result
}

#[proc_macro_derive(SpuData, attributes(spu))]
pub fn derive_spu_data(definition: TokenStream) -> TokenStream {
    let item = Item::parse(&opened(definition));
    let refusal = |message: &str| tokens(&format!("::core::compile_error!({message:?});"));
    let Some(parts) = item.parts() else {
        return refusal(
            "`SpuData` is for a struct with named fields or an enum, and neither can be generic",
        );
    };
    if let Some(field) = parts.iter().find(|it| it.setting("align").is_some()) {
        return refusal(&format!(
            "Rust cannot align the one field `{}`; give it a struct of its own with `#[spu(align)]`",
            field.name
        ));
    }
    let (name, c_name) = (&item.name, item.c_name());
    let mut text = if item.is_enum {
        let integer = item.reprs.iter().find(|it| INTEGERS.contains(&it.as_str()));
        format!("enum {name} {c_name} {}", integer.map_or("i32", |it| it))
    } else {
        format!("struct {name} {c_name}")
    };
    for part in &parts {
        let (name, c_name) = (&part.name, part.c_name());
        text += &if item.is_enum {
            format!(" {name} {c_name},")
        } else {
            let ty: TokenStream = part.rest.iter().cloned().collect();
            format!(
                " {} {name} {} {c_name} {ty},",
                part.visibility,
                part.plain_name().to_uppercase()
            )
        };
    }
    tokens(&format!("::spu_update::__spu_data! {{ {text} }}"))
}
