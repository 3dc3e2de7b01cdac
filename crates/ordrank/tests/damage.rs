//! A damaged model file of any learner is an error or a working model: never a panic, a hang or a huge allocation.
//!
//! The checksum catches accidents, so most of the damage here gets a fresh one. `ORDRANK_LEARNER` narrows the tests
//! to one learner, and `ORDRANK_MUTATIONS` multiplies the random tries.

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ordrank::{
    Column, Context, Cost, Coverage, Domain, ErrorKind, Policy, Ranker, Shortlist, Table, Trainer, Updater,
    model_checksum,
};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use support::{Sample, assert_mentions, rng};

static LARGEST_REQUEST: AtomicUsize = AtomicUsize::new(0);

struct Watching;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > 1 << 20 {
            LARGEST_REQUEST.fetch_max(layout.size(), Ordering::Relaxed);
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watching = Watching;

/// A small saved model, and rows for it.
struct Saved {
    name: String,
    bytes: Vec<u8>,
    sample: Sample,
    table: Table<'static>,
    one_row: Table<'static>,
}

/// For each learner, a model of named columns with a category and gaps, and where it can be had one of sparse rows.
fn models() -> &'static [Saved] {
    static MODELS: OnceLock<Vec<Saved>> = OnceLock::new();
    MODELS.get_or_init(|| {
        let (sample, mut models) = (Sample::logistic(60, 3, &[-1.0, 1.0], 1), Vec::new());
        for about in support::learners_under_test() {
            let identifiers =
                about.parameters.iter().filter(|parameter| matches!(parameter.domain, Domain::Identifiers));
            let settings = identifiers.map(|parameter| (parameter.name, parameter.name)).chain([
                ("rounds", "4"),
                ("width", "4"),
                ("networks", "1"),
                ("members", "logistic"),
                ("members", "svor"),
                ("splines", "x"),
                ("interactions", "x:gappy"),
            ]);
            let set = |trainer: Trainer, (name, value)| trainer.clone().set(name, value).unwrap_or(trainer);
            let trainer = settings.fold(Trainer::new(about.name).unwrap(), set).folds(2);
            let both = [&sample, &sample.pick([0])];
            let named = both.map(|sample| named_table(sample, &trainer.identifier_columns(), about.name == "prank"));
            for (input, [table, one_row]) in [("named", named), ("sparse", both.map(Sample::sparse_table))] {
                let fit = if trainer.is_online() { Trainer::start } else { Trainer::fit };
                match fit(&trainer, &sample.label(table.clone()), &Context::default()) {
                    Ok(ranker) => {
                        let (name, bytes) = (format!("{} on {input} rows", about.name), ranker.to_bytes().unwrap());
                        models.push(Saved { name, bytes, sample: sample.clone(), table, one_row });
                    }
                    Err(error) => assert_eq!(input, "sparse", "{}: {error}", about.name),
                }
            }
        }
        models
    })
}

/// A model with text has no ONNX form to try.
fn named_table(sample: &Sample, identifiers: &[&str], has_text: bool) -> Table<'static> {
    let values = |j: usize| sample.x.iter().map(move |row| row[j]);
    let category =
        |(j, name): (usize, &&str)| Column::categories(*name, values(j).map(|x| format!("{}", x.round() + 0.0)));
    let gappy = Column::numbers("gappy", values(1).map(|x| if x > 1.5 { f64::NAN } else { x }).collect::<Vec<_>>());
    let text = Column::text("text", values(0).map(|x| if x > 0.0 { "a" } else { "b" }));
    let size = Column::categories("size", values(1).map(|x| if x > 0.0 { "L" } else { "S" })).ordered(["S", "L"]);
    let numbers = [Column::numbers("x", values(0).collect::<Vec<_>>()), gappy, size.unwrap()];
    Table::new(
        numbers
            .into_iter()
            .chain(has_text.then_some(text))
            .chain(["kind"].iter().chain(identifiers).enumerate().map(category)),
    )
    .unwrap()
}

/// Does all that a user can do with a model. Returns whether it loaded.
fn use_model(bytes: &[u8], saved: &Saved) -> bool {
    let mut ranker = match Ranker::from_bytes(bytes) {
        Ok(ranker) => ranker,
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Model, "{error}");
            return false;
        }
    };
    let cx = Context::default().with_threads(1);
    let _ = (ranker.describe(), ranker.to_bytes(), ranker.to_onnx(), ranker.explain(&saved.one_row, &cx));
    if let Ok(predictions) = ranker.predict(&saved.table, &cx) {
        assert_eq!(predictions.labels().len(), saved.table.rows());
        let _ = (predictions.scores(), predictions.expected(), predictions.intervals(0.9));
        let _ = predictions.decide(&Cost::squared());
        let policy = Policy::default().cost(Cost::kappa()).recall(2, 0.5).coverage(Coverage::Rank);
        let _ = predictions.clone().following(&policy, &cx).map(|followed| (followed.ranges(), followed.risks()));
        let data = ranker.dataset(saved.table.clone(), saved.sample.target());
        let _ = data.and_then(|data| ordrank::Evaluator::new(&data).cost(None).judge(&predictions, &cx));
    }
    let list = Shortlist::top(3).after(&[("0", "1")]);
    let _ = (ranker.recommend_with(Some("0"), &list, &cx).map(drop), ranker.similar_items("0", &list, &cx));
    if let (Ok(data), Ok(mut updater)) =
        (ranker.dataset(saved.table.clone(), saved.sample.target()), Updater::new(&mut ranker))
    {
        let _ = updater.learn(&data, &cx);
    }
    true
}

/// A JSON pointer into the model, and what to put there; `None` removes the value.
type Edit = (String, Option<Value>);

/// For each kind of place in `value`, a few examples: the trees of a forest are all alike.
fn places(value: &Value, pointer: String, kind: String, found: &mut BTreeMap<String, Vec<String>>) {
    match value {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, field)| places(field, format!("{pointer}/{key}"), format!("{kind}/{key}"), found)),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(at, item)| places(item, format!("{pointer}/{at}"), format!("{kind}/*"), found)),
        _ => {}
    }
    let examples = found.entry(kind).or_default();
    examples.truncate(2);
    examples.push(pointer);
}

fn replacements(value: &Value) -> Vec<Value> {
    match value {
        Value::Null => vec![json!(0), json!([])],
        Value::Bool(flag) => vec![json!(!flag)],
        Value::Number(number) => match number.as_u64() {
            Some(whole) => {
                let near = [0, whole.wrapping_sub(1), whole.wrapping_add(1), 255, 1 << 24, u32::MAX.into(), u64::MAX];
                near.map(Value::from).into_iter().chain([json!(-1)]).collect()
            }
            None => [0.0, -1.0, 1e308, -1e308, 5e-324].map(Value::from).to_vec(),
        },
        Value::String(text) => packed_replacements(text).into_iter().chain([json!(""), json!("é")]).collect(),
        Value::Array(items) => {
            let reversed: Vec<Value> = items.iter().rev().cloned().collect();
            let longer: Vec<&Value> = items.iter().chain(items.last()).collect();
            vec![json!([]), json!(items[..items.len().saturating_sub(1)]), json!(longer), json!(reversed)]
        }
        Value::Object(_) => {
            inflated(value).iter().flat_map(|text| packed_replacements(text)).chain([json!({})]).collect()
        }
    }
}

/// A deflated array as a packed one, so that edits reach its numbers.
fn inflated(array: &Value) -> Option<String> {
    let (width, deflated) = (array["width"].as_u64()? as usize, STANDARD.decode(array["deflated"].as_str()?).unwrap());
    let planes = miniz_oxide::inflate::decompress_to_vec_zlib(&deflated).unwrap();
    let byte = |at: usize| planes[at % width * (planes.len() / width) + at / width];
    Some(STANDARD.encode(Vec::from_iter((0..planes.len()).map(byte))))
}

/// A packed array with other lengths, and with extreme bytes at its start, its middle and its end.
fn packed_replacements(text: &str) -> Vec<Value> {
    let Ok(bytes) = STANDARD.decode(text) else { return Vec::new() };
    let length = bytes.len();
    let mut all = vec![bytes.repeat(2), vec![0; length], vec![0x7f; length], vec![0xff; length]];
    for size in [1, 2, 4, 8].into_iter().filter(|size| length > 0 && length % size == 0) {
        all.extend([bytes[size..].to_vec(), [&bytes[..], &bytes[length - size..]].concat()]);
        for start in [0, length / size / 2 * size, length - size] {
            let edits: [fn(&mut [u8]); 4] = [
                |one| one.fill(0),
                |one| one.fill(0xff),
                |one| one[0] = one[0].wrapping_add(1),
                |one| one[0] = one[0].wrapping_sub(1),
            ];
            all.extend(edits.map(|edit| {
                let mut bytes = bytes.clone();
                edit(&mut bytes[start..start + size]);
                bytes
            }));
        }
    }
    all.into_iter().map(|bytes| STANDARD.encode(bytes).into()).collect()
}

fn single_edits(model: &Value) -> Vec<Edit> {
    let mut found = BTreeMap::new();
    places(model, String::new(), String::new(), &mut found);
    let edits = |pointer: String| {
        let values = model.pointer(&pointer).map(replacements).unwrap_or_default();
        values.into_iter().map(Some).chain([Some(Value::Null), None]).map(move |value| (pointer.clone(), value))
    };
    found.into_values().flatten().filter(|pointer| !pointer.is_empty()).flat_map(edits).collect()
}

fn edited(file: &Value, edits: &[&Edit]) -> Vec<u8> {
    let mut file = file.clone();
    for (pointer, value) in edits {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match (value, file["model"].pointer_mut(if value.is_some() { pointer } else { parent })) {
            (Some(value), Some(place)) => *place = value.clone(),
            (None, Some(Value::Object(fields))) => drop(fields.remove(key)),
            _ => {}
        }
    }
    file["checksum"] = model_checksum(&file["model"]).into();
    file.to_string().into_bytes()
}

/// Tries edits alone and in pairs. Tells `progress` of each before it starts, and returns those that failed.
fn failures(saved: &Saved, has_shared_parts: bool, progress: &mpsc::Sender<String>) -> Vec<String> {
    let file: Value = serde_json::from_slice(&saved.bytes).unwrap();
    assert!(use_model(&edited(&file, &[]), saved), "{}", saved.name);
    let mut edits = single_edits(&file["model"]);
    edits.retain(|(pointer, _)| {
        has_shared_parts || ["/classifier", "/progressive"].iter().any(|part| pointer.starts_with(part))
    });
    let (mut rng, effort) = (rng(7), std::env::var("ORDRANK_MUTATIONS").map_or(1, |factor| factor.parse().unwrap()));
    let singles: Vec<&Edit> = edits.sample(&mut rng, effort * if has_shared_parts { 1000 } else { 200 }).collect();
    let pairs = (0..30 * effort).map(|_| edits.sample(&mut rng, 2).collect());
    let fails = |edits: Vec<&Edit>| {
        let what = format!("{}: {:.200}", saved.name, json!(edits).to_string());
        progress.send(what.clone()).unwrap();
        let panicked = std::panic::catch_unwind(|| use_model(&edited(&file, &edits), saved)).is_err();
        let largest = LARGEST_REQUEST.swap(0, Ordering::Relaxed);
        (panicked || largest > 64 << 20).then(|| format!("{what} (panic: {panicked}; largest allocation: {largest})"))
    };
    singles.into_iter().map(|edit| vec![edit]).chain(pairs).filter_map(fails).collect()
}

#[test]
fn altered_models_with_a_right_checksum_never_panic_hang_or_take_all_memory() {
    let (models, (progress, watch)) = (models(), mpsc::channel());
    LARGEST_REQUEST.store(0, Ordering::Relaxed);
    let worker = std::thread::spawn(move || {
        models
            .iter()
            .flat_map(|saved| failures(saved, saved.name.starts_with("logistic"), &progress))
            .collect::<Vec<_>>()
    });
    let mut latest = String::new();
    loop {
        match watch.recv_timeout(Duration::from_secs(90)) {
            Ok(what) => latest = what,
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("hangs on {latest}"),
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    let failures = worker.join().unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn accidents_are_errors_or_change_nothing() {
    for saved in models() {
        let (mut rng, whole) = (rng(3), saved.bytes.trim_ascii_end());
        for length in (0..40).map(|_| rng.random_range(0..whole.len())).chain([0, whole.len() - 1]) {
            assert_mentions(Ranker::from_bytes(&whole[..length]).unwrap_err(), &["cut short"]);
        }
        for _ in 0..100 {
            let mut bytes = whole.to_vec();
            bytes[rng.random_range(0..whole.len())] ^= 1 << rng.random_range(0..8);
            // The last digit of a number may not matter.
            assert!(
                Ranker::from_bytes(&bytes).map_or(true, |ranker| ranker.to_bytes().unwrap() == saved.bytes),
                "{}",
                saved.name
            );
        }
    }
}

#[test]
fn newer_foreign_and_bottomless_files_are_errors() {
    let mut file: Value = serde_json::from_slice(&models()[0].bytes).unwrap();
    let unknown = edited(&file, &[&("/algorithm".to_owned(), Some("future".into()))]);
    assert_mentions(Ranker::from_bytes(&unknown).unwrap_err(), &["future", "newer release"]);
    file["version"] = 1_000_000.into();
    assert_mentions(Ranker::from_bytes(file.to_string().as_bytes()).unwrap_err(), &["newer release"]);
    for foreign in ["x,y\n1,2\n", "[1]", "null", &"[".repeat(1_000_000)] {
        assert_mentions(Ranker::from_bytes(foreign.as_bytes()).unwrap_err(), &["not an ordrank model"]);
    }
}
