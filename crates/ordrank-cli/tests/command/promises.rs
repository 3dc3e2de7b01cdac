//! The command against the listings in promises/: nothing that is listed may go, and nothing may come unlisted.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use ordrank::internal::{Domain, PRESETS};
use serde_json::Value;

use crate::support::*;

type Items = BTreeSet<String>;

#[track_caller]
fn keep(listing: &str, found: &Items) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../promises").join(listing);
    let listed: Items = fs::read_to_string(&path).unwrap().lines().map(str::to_owned).collect();
    let lines = |items: Vec<&String>| items.into_iter().map(|item| format!("{item}\n")).collect::<String>();
    let [gone, new] = [listed.difference(found), found.difference(&listed)].map(|items| lines(items.collect()));
    assert!(gone.is_empty(), "promises/{listing} promises these, and they are gone:\n{gone}");
    if std::env::var_os("ORDRANK_WRITE_PROMISES").is_some() {
        return fs::write(path, lines(found.iter().collect())).unwrap();
    }
    assert!(new.is_empty(), "to promise these in promises/{listing}, run with ORDRANK_WRITE_PROMISES=1:\n{new}");
}

/// Each spelling of each argument, and each word that it takes.
fn arguments(prefix: &str, command: &clap::Command, found: &mut Items) {
    found.insert(prefix.to_owned());
    for (at, argument) in command.get_positionals().enumerate() {
        found.insert(format!("{prefix} argument {}: {}", at + 1, argument.get_id()));
    }
    for argument in command.get_arguments() {
        let name = argument.get_long().map_or_else(|| argument.get_id().to_string(), |long| format!("--{long}"));
        let takes_values = argument.get_action().takes_values();
        if !argument.is_positional() {
            found.insert(format!("{prefix} {name}{}", if takes_values { " VALUE" } else { "" }));
        }
        found.extend(argument.get_short().map(|short| format!("{prefix} {name} as -{short}")));
        for value in argument.get_possible_values().iter().filter(|_| takes_values) {
            found.extend(value.get_name_and_aliases().map(|word| format!("{prefix} {name} {word}")));
        }
        let defaults = argument.get_default_values().iter().filter(|_| takes_values);
        found.extend(defaults.map(|value| format!("{prefix} {name} is {} by default", value.display())));
    }
    command.get_subcommands().for_each(|sub| arguments(&format!("{prefix} {}", sub.get_name()), sub, found));
}

#[test]
fn subcommands_and_options() {
    let mut found = Items::new();
    arguments("ordrank", &ordrank_cli::interface(), &mut found);
    keep("command.txt", &found);
}

#[test]
fn learners_presets_and_parameters() {
    let mut found: Items =
        PRESETS.iter().map(|preset| format!("{} is a preset of {}", preset.name, preset.learner)).collect();
    for about in ordrank::internal::learners() {
        found.insert(about.name.to_owned());
        for parameter in about.parameters {
            let setting = format!("{} {}", about.name, parameter.name);
            if let Domain::Choice(words) = parameter.domain {
                found.extend(words.iter().map(|word| format!("{setting}={word}")));
            }
            found.insert(setting);
        }
    }
    keep("learners.txt", &found);
}

/// The path and the type of every value. Any of them may also be `null`.
fn keys(path: &str, value: &Value, found: &mut Items) {
    let kind = match value {
        Value::Null => return,
        // These hold what differs from learner to learner.
        _ if path.ends_with(".params") => "object",
        _ if path.ends_with(".sections[].rows") => "array",
        Value::Object(fields) => return fields.iter().for_each(|(key, v)| keys(&format!("{path}.{key}"), v, found)),
        Value::Array(items) => return items.iter().for_each(|item| keys(&format!("{path}[]"), item, found)),
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    found.insert(format!("{path}: {kind}"));
}

#[test]
fn json_keys_and_csv_columns() {
    let (desk, mut found) = (Desk::new(), Items::new());
    let line = |n: usize| {
        let y = (n / 20 + usize::from(n.is_multiple_of(7))) % 3;
        let costs = ["0,1,2", "1,0,1", "2,1,0"][y];
        format!("u{},i{},{n},{y},{costs}\n", n % 6, n % 11)
    };
    desk.write("t.csv", format!("user,item,x,y,a,b,c\n{}", (0..60).map(line).collect::<String>()));
    desk.write("matrix.csv", "truth,0,1,2\n0,0,1,2\n1,1,0,1\n2,3,1,0\n");
    desk.write("answers.txt", "1\n0\n");
    let problem = "t.csv --target y --features user,x";
    let mut runs = vec!["learners".to_owned(), "learners svor".to_owned()];
    for cost in ["--cost matrix.csv", "--cost under=2,over=1", "--cost-columns a,b,c"] {
        runs.extend([format!("train {problem} -l logistic {cost} -o m.json"), "inspect m.json".to_owned()]);
    }
    runs.push("train t.csv --target y --features x -l logistic -o m.json".to_owned());
    runs.push("evaluate m.json t.csv".to_owned());
    runs.push("compare t.csv --target y --features x -l logistic,factor".to_owned());
    for arguments in runs {
        keys(&format!("{} --json ", arguments.split(' ').next().unwrap()), &desk.json(&arguments), &mut found);
    }

    desk.ok("train t.csv --target y --features user,item -l factor --set user=user --set item=item -o f.json");
    for arguments in [
        "predict m.json t.csv",
        "predict m.json t.csv --keep user --score --proba --interval 0.8 --explain",
        "recommend f.json --user u0",
        "recommend f.json --all-users",
        "reduce t.csv --target y --features x",
        "reduce t.csv --target y --features x --k-encoding one-hot",
        "decode answers.txt --order 0..2",
    ] {
        found.insert(format!("{arguments}: {}", desk.ok(arguments).header()));
    }
    keep("output.txt", &found);
}
