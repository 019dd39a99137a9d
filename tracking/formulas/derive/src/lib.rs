//! Derives `Lanewise` for the structs of `gainsmith-formulas`.

use proc_macro::TokenStream;
use quote::quote;
use syn::{Data, DataStruct, DeriveInput, parse_macro_input};

/// Implements `Lanewise` field by field for a `repr(C)` struct with the one parameter `S: Real`, and makes its `f32`
/// form plain data.
#[proc_macro_derive(Lanewise)]
pub fn lanewise(input: TokenStream) -> TokenStream {
    let DeriveInput { attrs, ident: name, data, .. } = parse_macro_input!(input);
    let has_layout = attrs.iter().any(|attribute| attribute.path().is_ident("repr"));
    let (Data::Struct(DataStruct { fields, .. }), true) = (data, has_layout) else {
        return quote!(compile_error!("only a `repr(C)` struct can be `Lanewise`");).into();
    };
    let names = Vec::from_iter(fields.iter().map(|field| &field.ident));
    let types = Vec::from_iter(fields.iter().map(|field| &field.ty));
    quote! {
        const _: () = {
            use crate::lanes::{Lanewise, Real};

            impl<S: Real> Lanewise for #name<S> {
                type Real = S;
                type One = #name<f32>;
                const WORDS: usize = 0 #(+ <#types>::WORDS)*;

                #[inline(always)]
                fn select(mask: S::Mask, a: &Self, b: &Self) -> Self {
                    Self { #(#names: Lanewise::select(mask, &a.#names, &b.#names)),* }
                }

                #[inline(always)]
                fn from_words(words: &mut &[S]) -> Self {
                    Self { #(#names: Lanewise::from_words(words)),* }
                }

                #[inline(always)]
                fn lane(&self, lane: usize) -> Self::One {
                    #name { #(#names: self.#names.lane(lane)),* }
                }
            }

            // Each field is made of `f32` and `u32`, and this shows that nothing lies between them.
            assert!(size_of::<#name<f32>>() == 4 * <#name<f32>>::WORDS);
            unsafe impl bytemuck::Zeroable for #name<f32> {}
            unsafe impl bytemuck::Pod for #name<f32> {}
        };
    }
    .into()
}
