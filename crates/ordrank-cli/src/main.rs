//! The `ordrank` command.

fn main() -> std::process::ExitCode {
    ordrank_cli::run(std::env::args_os()).into()
}
