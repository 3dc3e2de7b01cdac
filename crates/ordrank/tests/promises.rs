//! The public API, as the source declares it, against the listing in `promises/rust.txt`.

use std::collections::BTreeSet;
use std::path::Path;

use quote::ToTokens;
use syn::{Attribute, Fields, FnArg, ImplItem, Item, Signature, TraitItem, Type, UseTree, Visibility};

#[test]
fn the_api_is_what_was_promised() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let path = root.join("../../promises/rust.txt");
    let Ok(listing) = std::fs::read_to_string(&path) else {
        return eprintln!("skipped: the listing is in the repository, not in the package");
    };
    let (promised, found) = (listing.lines().map(str::to_owned).collect::<BTreeSet<_>>(), api(&root.join("src")));
    let gone: Vec<_> = promised.difference(&found).collect();
    assert!(gone.is_empty(), "these were promised, and are gone or changed: {gone:#?}");
    if std::env::var_os("ORDRANK_WRITE_PROMISES").is_some() {
        return std::fs::write(path, found.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    }
    let new: Vec<_> = found.difference(&promised).collect();
    assert!(new.is_empty(), "these are public, but not listed; see promises/README.md: {new:#?}");
}

/// The compiler works these traits out, so the listing cannot show them.
#[test]
fn every_type_can_cross_threads() {
    use ordrank::*;
    fn shared<T: Send + Sync>() {}
    shared::<(Column, Table<'_>, Scale, Dataset<'_>, Cost, Context, Trainer, Error, Message)>();
    shared::<(Ranker, Predictions<'_>, Metrics, Explanation, Extended<'_>, Features<'_>, Row<'_>, Encoder)>();
}

#[test]
fn the_listing_follows_the_source() {
    let source = "
        #[derive(Clone)] pub struct Kept { pub open: u8, closed: u8 }
        pub struct Other;
        impl Kept {
            pub fn shown(mut self, name: &str) -> Option<u8> { None }
            #[doc(hidden)] pub fn hidden() {}
            pub(crate) fn inner() {}
        }
        impl std::fmt::Display for Kept {}
        impl Other { pub fn unreachable() {} }";
    let mut api = Api { exported: ["Kept".to_owned()].into(), lines: BTreeSet::new() };
    syn::parse_file(source).unwrap().items.iter().for_each(|item| api.add(item));
    let wanted = [
        "Kept: field open: u8",
        "Kept: fn shown(self, &str) -> Option<u8>",
        "Kept: impl Clone",
        "Kept: impl Display",
        "Kept: struct",
    ];
    assert_eq!(api.lines.iter().collect::<Vec<_>>(), wanted);
}

struct Api {
    exported: BTreeSet<String>,
    lines: BTreeSet<String>,
}

fn api(source: &Path) -> BTreeSet<String> {
    let mut api = Api { exported: BTreeSet::new(), lines: BTreeSet::new() };
    for item in parse(&source.join("lib.rs")) {
        match item {
            Item::Use(item) if is_public(&item.vis, &item.attrs) => add_names(&item.tree, &mut api.exported),
            Item::Mod(item) => assert!(!is_public(&item.vis, &item.attrs), "the listing covers no public modules"),
            _ => {}
        }
    }
    let mut waiting = vec![source.to_owned()];
    while let Some(path) = waiting.pop() {
        match std::fs::read_dir(&path) {
            // Learners export nothing, and may give a type of their own the name of a public one.
            Ok(_) if path.ends_with("learners") || path.ends_with("numeric") => {}
            Ok(entries) => waiting.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => parse(&path).iter().for_each(|item| api.add(item)),
        }
    }
    api.lines
}

impl Api {
    fn add(&mut self, item: &Item) {
        match item {
            Item::Struct(item) if is_public(&item.vis, &item.attrs) => {
                self.declare(&item.ident, format!("struct{}", spell(&item.generics)), &item.attrs);
                for field in item.fields.iter().filter(|field| is_public(&field.vis, &field.attrs)) {
                    self.line(&item.ident, format!("field {}: {}", spell(&field.ident), spell(&field.ty)));
                }
            }
            Item::Enum(item) if is_public(&item.vis, &item.attrs) => {
                self.declare(&item.ident, "enum".to_owned(), &item.attrs);
                for variant in &item.variants {
                    let fields =
                        if matches!(variant.fields, Fields::Unit) { String::new() } else { spell(&variant.fields) };
                    self.line(&item.ident, format!("variant {}{fields}", variant.ident));
                }
            }
            Item::Type(item) if is_public(&item.vis, &item.attrs) => {
                self.line(&item.ident, format!("type{} = {}", spell(&item.generics), spell(&item.ty)));
            }
            Item::Trait(item) if is_public(&item.vis, &item.attrs) => {
                // A new required method breaks every implementation, so they are all in one line.
                let (mut required, name) = (Vec::new(), &item.ident);
                for member in &item.items {
                    let TraitItem::Fn(method) = member else { panic!("the listing covers only methods of traits") };
                    required.extend(method.default.is_none().then(|| method.sig.ident.to_string()));
                    self.line(name, signature(&method.sig));
                }
                self.line(name, format!("trait: {}, requiring {}", spell(&item.supertraits), required.join(", ")));
            }
            Item::Impl(item) => {
                let Type::Path(path) = &*item.self_ty else { return };
                let name = &path.path.segments.last().unwrap().ident;
                if let Some((_, implemented, _)) = &item.trait_ {
                    return self.line(name, format!("impl {}", spell(implemented.segments.last().unwrap())));
                }
                for member in &item.items {
                    match member {
                        ImplItem::Fn(f) if is_public(&f.vis, &f.attrs) => self.line(name, signature(&f.sig)),
                        ImplItem::Const(c) if is_public(&c.vis, &c.attrs) => {
                            self.line(name, format!("const {}", c.ident))
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    fn declare(&mut self, name: &syn::Ident, kind: String, attributes: &[Attribute]) {
        let is_open = attributes.iter().any(|attribute| attribute.path().is_ident("non_exhaustive"));
        self.line(name, if is_open { format!("{kind}, non_exhaustive") } else { kind });
        for derive in attributes.iter().filter(|attribute| attribute.path().is_ident("derive")) {
            let add = |meta: syn::meta::ParseNestedMeta<'_>| {
                self.line(name, format!("impl {}", meta.path.segments.last().unwrap().ident));
                Ok(())
            };
            derive.parse_nested_meta(add).unwrap();
        }
    }

    fn line(&mut self, name: &syn::Ident, text: String) {
        // These derives serve the model file, and their output is no interface.
        let is_serde = text == "impl Serialize" || text == "impl Deserialize";
        if self.exported.contains(&name.to_string()) && (!is_serde || name == "Metrics") {
            self.lines.insert(format!("{name}: {text}"));
        }
    }
}

fn parse(path: &Path) -> Vec<Item> {
    syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap().items
}

fn add_names(tree: &UseTree, names: &mut BTreeSet<String>) {
    match tree {
        UseTree::Path(path) => add_names(&path.tree, names),
        UseTree::Group(group) => group.items.iter().for_each(|tree| add_names(tree, names)),
        UseTree::Name(name) => drop(names.insert(name.ident.to_string())),
        _ => panic!("export each item by its own name"),
    }
}

fn is_public(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_))
        && attributes.iter().all(|attribute| spell(&attribute.meta) != "doc(hidden)")
}

/// Without the names of the arguments, which no caller depends on.
fn signature(function: &Signature) -> String {
    let argument = |argument: &FnArg| match argument {
        FnArg::Receiver(receiver) => spell(receiver).trim_start_matches("mut ").to_owned(),
        FnArg::Typed(typed) => spell(&typed.ty),
    };
    let arguments: Vec<String> = function.inputs.iter().map(argument).collect();
    let (name, generics, output) = (&function.ident, spell(&function.generics), spell(&function.output));
    format!("fn {name}{generics}({}) {output}", arguments.join(", ")).trim_end().to_owned()
}

fn spell(syntax: &impl ToTokens) -> String {
    let tight = [
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
        (" ,", ","),
        ("& ", "&"),
        (" :: ", "::"),
        (" : ", ": "),
        ("Fn (", "Fn("),
        ("doc (", "doc("),
    ];
    tight.iter().fold(syntax.to_token_stream().to_string(), |text, (loose, tight)| text.replace(loose, tight))
}
