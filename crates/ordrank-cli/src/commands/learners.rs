//! `ordrank learners`

use ordrank::{About, DEFAULT_LEARNER, PRESETS, Parameter, Preset, Trainer, learners};
use serde_json::{Value, json};

use crate::failure::Result;
use crate::output;
use crate::output::page::Page;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Learners {
    /// A learner or preset whose parameters to show
    name: Option<String>,
}

impl Learners {
    pub fn run(&self, session: &Session) -> Result {
        let Some(name) = &self.name else {
            return output::print(session, || learners().map(json).collect(), overview);
        };
        let about = Trainer::new(name)?.about();
        output::print(session, || json(about), || details(about, PRESETS.iter().find(|preset| preset.name == name)))
    }
}

fn presets_of(about: &About) -> impl Iterator<Item = &'static Preset> {
    PRESETS.iter().filter(|preset| preset.learner == about.name)
}

fn json(about: &About) -> Value {
    let parameter = |Parameter { name, domain, default, tuned, doc, .. }: &Parameter| {
        let default = (!default.is_empty()).then_some(default);
        json!({ "name": name, "values": domain.to_string(), "default": default, "tuned": tuned, "doc": doc })
    };
    let preset = |preset: &Preset| {
        let params: Value = preset.params.iter().copied().collect();
        json!({ "name": preset.name, "known_as": preset.known_as, "cost": (preset.cost)().to_string(), "params": params })
    };
    json!({
        "name": about.name,
        "summary": about.summary,
        "input": about.input,
        "is_default": about.name == DEFAULT_LEARNER,
        "parameters": about.parameters.iter().map(parameter).collect::<Value>(),
        "presets": presets_of(about).map(preset).collect::<Value>(),
    })
}

fn overview() -> Page {
    let mut page = Page::default();
    page.heading(&format!("Learners (the default is {DEFAULT_LEARNER})"));
    page.facts(learners().map(|about| (about.name, about.summary.to_owned())));
    page.heading("Known algorithms, each a learner with the training weights of one cost");
    page.facts(learners().flat_map(presets_of).map(|preset| (preset.name, recipe(preset))));
    page.gap();
    page.line("`ordrank learners NAME` shows a learner's parameters, and the input that it takes.");
    page
}

fn recipe(preset: &Preset) -> String {
    let params: String = preset.params.iter().map(|(name, value)| format!(" {name}={value}")).collect();
    format!("{}: {}{params} with the {} cost", preset.known_as, preset.learner, (preset.cost)())
}

fn details(about: &About, preset: Option<&Preset>) -> Page {
    let mut page = Page::default();
    if let Some(preset) = preset {
        page.line(&format!("{} is {}.", preset.name, recipe(preset)));
    }
    page.heading(about.name);
    page.prose(0, about.summary);
    page.heading("Input");
    page.prose(0, about.input);
    if !about.parameters.is_empty() {
        page.heading("Parameters, for --set NAME=VALUE");
    }
    for Parameter { name, domain, default, tuned, doc, .. } in about.parameters {
        let default = match (tuned, default.is_empty()) {
            (true, true) => "; chosen from the data".to_owned(),
            (true, false) => format!("; chosen from the data, or {default} with --folds 0"),
            (false, true) => String::new(),
            (false, false) => format!("; default {default}"),
        };
        page.line(&format!("{name}  ({domain}{default})"));
        page.prose(4, doc);
    }
    page
}
