use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const ORDRANK: &str = env!("CARGO_BIN_EXE_ordrank");
/// The settings for which the cases have known figures.
pub const PLAIN: &str = "--learner logistic --set l2=0 --folds 0";

/// A folder to work in, which starts with the files of tests/cases and with wine.csv.
pub struct Desk(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn new() -> Self {
        let (desk, root) = (Self(TempDir::new().unwrap()), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
        for case in fs::read_dir(root.join("tests/cases")).unwrap().map(Result::unwrap) {
            fs::copy(case.path(), desk.0.path().join(case.file_name())).unwrap();
        }
        fs::copy(root.join("data/winequality-red.csv"), desk.path("wine.csv")).unwrap();
        desk
    }

    /// With m.json, the plain logistic model of base.csv.
    pub fn with_model() -> Self {
        let desk = Self::new();
        desk.ok(&format!("train base.csv --target y {PLAIN} -o m.json"));
        desk
    }

    /// With every third wine in test.csv, and the others in train.csv.
    pub fn with_split() -> Self {
        let desk = Self::new();
        let wine = desk.read("wine.csv");
        for (name, is_test) in [("train.csv", false), ("test.csv", true)] {
            let lines = wine.lines().enumerate().filter(|(at, _)| *at == 0 || (at % 3 == 0) == is_test);
            desk.write(name, lines.map(|(_, line)| format!("{line}\n")).collect::<String>());
        }
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn drafts(&self) -> usize {
        let is_draft = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().ends_with(".part");
        fs::read_dir(self.0.path()).unwrap().flatten().filter(is_draft).count()
    }

    /// The arguments are split at spaces, except within single quotes.
    pub fn program(&self, program: &str, arguments: &str) -> Command {
        let words = arguments.split('\'').enumerate().flat_map(|(at, part)| match at % 2 {
            0 => part.split_whitespace().collect(),
            _ => vec![part],
        });
        let mut command = Command::new(program);
        command.args(words).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.program(ORDRANK, arguments).output().unwrap().into()
    }

    /// Runs a script in which `$0` is the command.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        self.program("sh", "-c").args([script, ORDRANK]).output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.status, Some(0), "{arguments}\n{}", run.err);
        run
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json")).out).unwrap()
    }

    /// Asserts a refusal that prints no result, and says each of `words`.
    #[track_caller]
    pub fn refused(&self, arguments: &str, words: &[&str]) -> Run {
        let run = self.run(arguments);
        assert_eq!((run.status, run.out.as_str()), (Some(2), ""), "{arguments}\n{}", run.err);
        says(&run.err, words);
        run
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), out, err }
    }
}

impl Run {
    pub fn header(&self) -> &str {
        self.out.lines().next().unwrap()
    }

    #[track_caller]
    pub fn column(&self, name: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_reader(self.out.as_bytes());
        let at = reader.headers().unwrap().iter().position(|known| known == name).expect(name);
        reader.records().map(|record| record.unwrap()[at].to_owned()).collect()
    }

    #[track_caller]
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.column(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

#[track_caller]
pub fn says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn close(found: &[f64], expected: &[f64], tolerance: f64) {
    let agree = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(agree, "found {found:?}, expected {expected:?}");
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

/// The learners that take a plain table.
pub fn learners() -> impl Iterator<Item = &'static str> {
    use ordrank::{About, Domain};
    let plain = |about: &&About| about.parameters.iter().all(|p| !matches!(p.domain, Domain::Identifiers));
    ordrank::learners().filter(plain).map(|about| about.name)
}

pub fn on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

/// Whether an outside program is there. If not, it says that the test is skipped.
pub fn installed(program: &str) -> bool {
    let found = on_path(program);
    if !found {
        // The test harness swallows `eprintln!`.
        let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: no {program}\n").as_bytes());
    }
    found
}
