//! The declarations of the learners, from which the Python classes are generated.

use ordrank::{About, Domain, Parameter, Trainer};
use pyo3::prelude::*;
use serde_json::{Value, json};

/// Every learner with its parameters, as JSON.
#[pyfunction]
pub fn learners() -> String {
    let learner = |&About { name, class, summary, input, parameters, .. }: &About| {
        let parameters: Vec<Value> = parameters.iter().map(parameter).collect();
        let online = Trainer::new(name).is_ok_and(|trainer| trainer.is_online());
        json!({ "name": name, "class": class, "summary": summary, "input": input, "parameters": parameters, "online": online })
    };
    ordrank::learners().map(learner).collect::<Value>().to_string()
}

fn parameter(&Parameter { name, domain, default, tuned, weight_power, doc, .. }: &Parameter) -> Value {
    let (kind, choices) = match domain {
        Domain::Real(..) | Domain::Positive(_) => ("real", &[][..]),
        Domain::Whole(..) => ("whole", &[][..]),
        Domain::Flag => ("flag", &[][..]),
        Domain::Choice(words) => ("choice", words),
        Domain::Identifiers => ("identifiers", &[][..]),
        Domain::Groups => ("groups", &[][..]),
        Domain::List => ("list", &[][..]),
    };
    let values = domain.to_string();
    json!({ "name": name, "kind": kind, "choices": choices, "values": values, "default": default, "tuned": tuned, "in_weights": weight_power != 0, "doc": doc })
}
