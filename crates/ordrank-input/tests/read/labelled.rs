//! Stata and SPSS. `files/make.py` writes the files with ReadStat and pandas.

use crate::support::{assert_mentions, file, fixture, gzip, show};

const SURVEY: &str =
    "age=31 ? 45.5 60 ?; gene='aa' 'Aa' 'NA' 'aa' 'Aa'; trust=1 2 5 4 2; town='Zürich' 'Lyon' 'Lyon' ? 'Zürich'";
const ORDER: [&str; 4] = ["poor", "fair", "good", "très bon"];

#[test]
fn value_labels_give_the_order_and_missing_codes_hold() {
    for name in ["survey.sav", "survey.zsav", "survey.dta"] {
        for survey in [file(fixture(name)), file(gzip(&fixture(name)))] {
            assert_eq!(survey.shown(), format!("{SURVEY}; seen=1 2 3 4 5"), "{name}");
            let data = survey.data();
            assert_eq!(data.scale().labels(), ORDER);
            assert_eq!([0, 1, 4].map(|row| data.truth(row).map(|truth| truth.0)), [Some(2), Some(0), None]);
        }
        let ends_only = file(fixture(name)).target("trust");
        assert_eq!(ends_only.data().scale().labels(), ["none", "2", "4", "full"]);
    }
}

#[test]
fn a_code_apart_from_the_scale_needs_the_users_word() {
    // 1970-04-02 starts the 14th week, and 1970-07-02 the 27th. pandas puts 1959-12-31 in the first of 1960.
    let dates =
        "tc=1.5 91 -3654 ? 182; tw=0 91 -3653 ? 182; tm=0 90 -3684 ? 181; tq=0 90 -3745 ? 181; th=0 0 -3837 ? 181";
    for name in ["survey-114.dta", "survey-118.dta"] {
        file(fixture(name)).assert_refused(&["\"not asked\"", "code 8", "`missing`", "`order`"]);
        for missing in [["8", "9", "99"].as_slice(), &["refused", "not asked"]] {
            let survey = file(fixture(name))
                .with(|file| file.dialect.missing = missing.iter().map(|&code| code.to_owned()).collect());
            assert_eq!(survey.shown(), format!("{SURVEY}; {dates}"), "{name}");
            assert_eq!(survey.data().scale().labels(), ORDER);
            assert_eq!(show(&file(fixture(name)).batches(&survey.schema(), &[]).unwrap()[0].table), survey.shown());
        }
    }
}

#[test]
fn a_model_takes_the_codes_or_the_labels_as_in_training() {
    let predicted =
        |training: &str| show(&file(fixture("survey.sav")).batches(&file(training).schema(), &[]).unwrap()[0].table);
    assert_eq!(predicted("gene,y\n1,1\n3,2\n"), "gene=1 2 3 1 2");
    assert_eq!(predicted("trust,y\nnone,1\nfull,2\n"), "trust='none' '2' 'full' '4' '2'");
}

#[test]
fn a_file_that_is_cut_short_is_an_error() {
    for name in ["survey.sav", "survey.zsav", "survey.dta", "survey-118.dta"] {
        let bytes = fixture(name);
        for length in (64..bytes.len() - 32).step_by(23) {
            let error = file(&bytes[..length]).target("gene").try_data().map(|data| show(data.table()));
            assert_mentions(&error.expect_err(&format!("{length} bytes of {name}")), &["not a readable"]);
        }
    }
}
