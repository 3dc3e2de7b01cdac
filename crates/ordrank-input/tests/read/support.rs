//! Reads bytes as a file, and shows the result as text that a test can state.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ordrank::{Context, Dataset, Message, Result, Scale, Schema, Table};
use ordrank_input::{Batch, Dialect, Roles, Source};

/// A file with the options to read it by. The target is `y`.
pub struct File {
    file: tempfile::NamedTempFile,
    pub dialect: Dialect,
    pub roles: Roles,
    notes: Arc<Mutex<Vec<Message>>>,
}

pub fn file(bytes: impl AsRef<[u8]>) -> File {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let roles = Roles { target: Some("y".to_owned()), ..Roles::default() };
    File { file, dialect: Dialect::default(), roles, notes: Arc::default() }
}

/// A file whose column `x` has these cells.
pub fn column(cells: impl IntoIterator<Item: AsRef<str>>) -> File {
    let rows = cells.into_iter().enumerate().map(|(row, cell)| format!("\"{}\"\t{}\n", cell.as_ref(), row % 2));
    let mut file = file(format!("x\ty\n{}", rows.collect::<String>()));
    file.dialect.skip_rows = Some(0);
    file
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)).unwrap()
}

/// A path in the public data beside the repository, or `None`, with a word, where that is absent.
pub fn shared(path: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(path);
    if !path.exists() {
        // Unlike `eprintln!`, this is not captured.
        std::io::stderr().write_all(b"skipped: the public data sets are not beside the repository\n").unwrap();
    }
    path.exists().then_some(path)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

impl File {
    pub fn target(mut self, name: &str) -> Self {
        self.roles.target = Some(name.to_owned());
        self
    }

    pub fn order(mut self, labels: &[&str]) -> Self {
        self.roles.order = Some(Scale::new(labels).unwrap());
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Runs `work` on the opened file. An error comes back as text, with rows as lines and settings as flags.
    pub fn open<T>(&self, work: impl FnOnce(Source, &Context) -> Result<T>) -> Result<T, String> {
        let notes = Arc::clone(&self.notes);
        let cx = Context::default().on_note(move |note| notes.lock().unwrap().push(note.clone()));
        let expected = Vec::from_iter(self.roles.target.as_deref());
        let source =
            Source::open(self.file.path(), &self.dialect, &expected, &cx).map_err(|error| error.to_string())?;
        let places = source.places();
        work(source, &cx)
            .map_err(|error| error.message().render(|row| places.describe(row), |name, _| format!("`{name}`")))
    }

    pub fn try_data(&self) -> Result<Dataset<'static>, String> {
        self.open(|source, cx| source.into_dataset(&self.roles, cx))
    }

    #[track_caller]
    pub fn data(&self) -> Dataset<'static> {
        self.try_data().unwrap()
    }

    #[track_caller]
    pub fn shown(&self) -> String {
        show(self.data().table())
    }

    pub fn schema(&self) -> Schema {
        self.data().table().schema().clone()
    }

    pub fn batches(&self, schema: &Schema, keep: &[&str]) -> Result<Vec<Batch>, String> {
        let keep: Vec<String> = keep.iter().map(|&name| name.to_owned()).collect();
        self.open(|source, cx| source.into_batches(schema, &keep, cx)?.collect())
    }

    pub fn records(&self) -> Vec<Vec<String>> {
        self.open(|source, _| source.into_records()).unwrap()
    }

    pub fn notes(&self) -> String {
        self.notes.lock().unwrap().iter().map(|note| format!("{note}\n")).collect()
    }

    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        assert_mentions(&self.try_data().map(|data| show(data.table())).unwrap_err(), words);
    }
}

/// `x=1 2 ?; colour='red' 'blue' 'red'`
pub fn show(table: &Table<'_>) -> String {
    let features = table.features();
    let column = |column: usize| {
        let cell = |row: usize| match (features.row(row).get(column), features.levels(column)) {
            (value, _) if value.is_nan() => "?".to_owned(),
            (code, Some(levels)) => format!("'{}'", levels[code as usize]),
            (value, None) => value.to_string(),
        };
        format!("{}={}", features.name(column), (0..table.rows()).map(cell).collect::<Vec<_>>().join(" "))
    };
    (0..features.width()).map(column).collect::<Vec<_>>().join("; ")
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "{text:?} lacks one of {words:?}");
}
