//! `ordrank export`

use std::io::IsTerminal;
use std::path::PathBuf;

use ordrank_input::is_dash;

use crate::failure::{Failure, Result};
use crate::input;
use crate::options::Reading;
use crate::options::policy::Deciding;
use crate::output::file::Output;
use crate::output::paths::check_paths;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Export {
    /// The model that `train` saved; - is standard input
    model: PathBuf,
    /// Where to write the ONNX file, which goes from the raw columns to labels, probabilities and intervals; - is
    /// standard output
    #[arg(long, value_name = "FILE")]
    onnx: PathBuf,
    #[command(flatten)]
    deciding: Deciding,
}

impl Export {
    pub fn run(&self, session: &Session) -> Result {
        if is_dash(&self.onnx) && std::io::stdout().is_terminal() {
            return Err(Failure::new("an ONNX file is not text; give --onnx the name of a file, or redirect it"));
        }
        check_paths([self.model.as_path()].into_iter().chain(self.deciding.file()), &[Some(&self.onnx)])?;
        let (ranker, policy) = (input::model(&self.model)?, self.deciding.policy(&Reading::default(), session)?);
        Output::save(Some(&self.onnx), &ranker.to_onnx_following(&policy, &session.cx)?)
    }
}
