//! The columns of counts and weights, which a model remembers so that a later table's are not passed over in silence.

use ordrank::Ranker;
use ordrank_input::{Roles, Source};
use serde_json::json;

use crate::session::Session;

const KEY: &str = "command";

pub fn remember(ranker: &mut Ranker, count: Option<&str>, weight: Option<&str>) {
    if count.or(weight).is_some() {
        ranker.annotate(KEY, json!({ "count": count, "weight": weight }));
    }
}

/// Counts say how many cases a table has, so they apply. Weights may have served training alone, so they get a note.
pub fn as_in_training(roles: Roles, ranker: &Ranker, source: &Source, session: &Session) -> Roles {
    let unused = |role: &str| {
        let name = ranker.annotations().get(KEY)?.get(role)?.as_str()?;
        let is_used = [&roles.count, &roles.weight].iter().any(|given| given.as_deref() == Some(name));
        (source.has_column(name) && !is_used).then(|| name.to_owned())
    };
    if let Some(name) = unused("weight").filter(|_| roles.weight.is_none()) {
        session
            .note(&format!("training was weighted by {name:?}, and these rows are not; to weigh them, add --weight"));
    }
    Roles { count: roles.count.clone().or_else(|| unused("count")), ..roles }
}
