//! `--report`

use std::path::{Path, PathBuf};

use ordrank_report::Report;

use crate::failure::{Locate, Result};
use crate::input::Rows;
use crate::output::file::Output;
use crate::output::paths::named_file;

#[derive(clap::Args)]
pub struct ReportOption {
    /// Write a report with charts to this HTML file
    #[arg(long, value_name = "HTML", value_parser = named_file)]
    report: Option<PathBuf>,
    /// Show three cells of each of the report's costliest rows [default: only their lines]
    #[arg(long, requires = "report")]
    show_cells: bool,
}

impl ReportOption {
    pub fn path(&self) -> Option<&Path> {
        self.report.as_deref()
    }

    /// Writes `report` of `rows`, if the user asked for one.
    pub fn write<'a>(&self, report: Report<'a>, rows: &'a Rows) -> Result {
        let Some(path) = self.path() else { return Ok(()) };
        // A report is passed around, and the folders on the way to the file are nobody's business.
        let name = Path::new(rows.places.name()).file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let report = report.show_cells(self.show_cells);
        let html = report.source(name, |row| rows.places.describe(row)).html(&rows.cx).rows_of(&rows.places)?;
        Output::save(Some(path), html.as_bytes())
    }
}
