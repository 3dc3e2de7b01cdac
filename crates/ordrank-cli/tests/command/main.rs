//! The built command, run as a user runs it. One binary, so that it is linked once.

mod cases;
mod judging;
mod outside;
mod predicting;
mod recommending;
mod report;
#[cfg(unix)]
mod safety;
mod support;
mod training;
mod updating;
