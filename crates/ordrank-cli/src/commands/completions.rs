//! `ordrank completions`

use crate::failure::Result;
use crate::output::file::Output;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(&self) -> Result {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::interface(), "ordrank", &mut script);
        Output::save(None, &script)
    }
}
