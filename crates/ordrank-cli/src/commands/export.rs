//! `ordrank export`

use std::io::IsTerminal;
use std::path::PathBuf;

use ordrank_input::is_dash;

use crate::failure::{Failure, Result};
use crate::input;
use crate::output::file::Output;
use crate::output::paths::check_paths;

#[derive(clap::Args)]
pub struct Export {
    /// The model that `train` saved; - is standard input
    model: PathBuf,
    /// Where to write the ONNX file, which goes from the raw columns to labels and probabilities; - is standard output
    #[arg(long, value_name = "FILE")]
    onnx: PathBuf,
}

impl Export {
    pub fn run(&self) -> Result {
        if is_dash(&self.onnx) && std::io::stdout().is_terminal() {
            return Err(Failure::new("an ONNX file is not text; give --onnx the name of a file, or redirect it"));
        }
        check_paths([self.model.as_path()], &[Some(&self.onnx)])?;
        Output::save(Some(&self.onnx), &input::model(&self.model)?.to_onnx()?)
    }
}
