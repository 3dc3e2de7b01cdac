//! Plain text for people: headings and aligned columns. Every cell is made safe to print here.

use unicode_width::UnicodeWidthStr;

use super::text::printable;

/// The width at which prose is wrapped.
const WIDTH: usize = 100;

#[derive(Default)]
pub struct Page {
    text: String,
    indent: &'static str,
}

impl Page {
    /// Starts a part, whose lines are indented.
    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.line(title);
        self.indent = "  ";
    }

    /// Ends a part.
    pub fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.indent = "";
    }

    pub fn line(&mut self, line: &str) {
        self.text.extend([self.indent, printable(line).trim_end(), "\n"]);
    }

    /// Wrapped prose, indented by `depth` more.
    pub fn prose(&mut self, depth: usize, text: &str) {
        self.wrapped(" ".repeat(depth), text);
    }

    /// One point of a list, wrapped.
    pub fn item(&mut self, text: &str) {
        self.wrapped("- ".to_owned(), text);
    }

    fn wrapped(&mut self, mut line: String, text: &str) {
        let depth = line.len();
        for word in text.split_whitespace() {
            if line.len() > depth && self.indent.len() + line.width() + word.width() > WIDTH {
                self.line(&line);
                line = " ".repeat(depth);
            }
            line.extend([word, " "]);
        }
        self.line(&line);
    }

    /// Names with their values.
    pub fn facts<'a>(&mut self, facts: impl IntoIterator<Item = (&'a str, String)>) {
        self.columns(facts.into_iter().map(|(name, value)| vec![name.to_owned(), value]).collect(), |_| false);
    }

    /// Columns that hold only numbers are aligned to the right. An empty `header` is left out.
    pub fn table(&mut self, header: &[impl AsRef<str>], mut rows: Vec<Vec<String>>) {
        let is_number = |cell: &String| {
            matches!(cell.as_str(), "" | "-" | ".")
                || cell
                    .trim_start_matches('<')
                    .trim_end_matches(['%', 's', ' '])
                    .parse::<f64>()
                    .is_ok_and(f64::is_finite)
        };
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        let numeric: Vec<bool> =
            (0..width).map(|at| rows.iter().filter_map(|row| row.get(at)).all(is_number)).collect();
        if !header.is_empty() {
            rows.insert(0, header.iter().map(|name| name.as_ref().to_owned()).collect());
        }
        self.columns(rows, |at| width > 1 && numeric.get(at) == Some(&true));
    }

    fn columns(&mut self, mut rows: Vec<Vec<String>>, to_the_right: impl Fn(usize) -> bool) {
        let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
        for (at, cell) in rows.iter_mut().flat_map(|row| row.iter_mut().enumerate()) {
            *cell = printable(cell).into_owned();
            widths[at] = cell.width().max(widths[at]);
        }
        for row in rows {
            let padded = |(at, cell): (usize, &String)| {
                let padding = " ".repeat(widths[at] - cell.width());
                if to_the_right(at) { padding + cell } else { format!("{cell}{padding}") }
            };
            self.line(&row.iter().enumerate().map(padded).collect::<Vec<_>>().join("  "));
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }
}
