//! Points ratings to the learner that is made for them, since `auto` takes identifiers for measurements.

use crate::spelling::fold;
use crate::{Context, Extended, Message};

pub(super) fn suggest_factor(examples: &Extended<'_>, cx: &Context) {
    let fields = examples.features().schema().fields();
    let named = |words: &[&str]| {
        fields.iter().map(|field| &field.name).find(|name| {
            let name = fold(name);
            words.contains(&name.strip_suffix("id").unwrap_or(&name).trim_end_matches(['_', '-', '.', ' ']))
        })
    };
    let user = named(&["user", "customer", "reviewer", "rater", "member"]);
    let item = named(&["item", "movie", "film", "product", "book", "song", "track", "business", "recipe"]);
    if let Some((user, item)) = user.zip(item) {
        let found = Message::new("these look like ratings of items by users; for a ranker of each user's own, try ");
        let learner = found.setting_to("learner", ["factor"]).text(" with ");
        cx.note(learner.setting_to("user", [user]).text(" ").setting_to("item", [item]));
    }
}
