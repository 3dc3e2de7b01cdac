//! JSON Lines.

use crate::support::{assert_mentions, file, gzip};

pub const LINES: &str = r#"{"x": 1.5, "who": {"city": "Z\u00fcrich", "home": {"rooms": 2}}, "tags": ["a"], "y": 1}

{"y": 2, "who": null, "x": null, "ok": true}
{"x": 1.234e3, "who": {"city": "Lyon"}, "ok": false, "y": 1}
"#;

#[test]
fn nested_objects_get_dotted_names_and_absent_keys_are_missing() {
    for bytes in [LINES.into(), gzip(LINES.as_bytes()), format!("\u{feff}{}", LINES.replace('\n', "\r\n")).into_bytes()]
    {
        let rows = file(bytes);
        assert_eq!(rows.shown(), "x=1.5 ? 1234; who.city='Zürich' ? 'Lyon'; who.home.rooms=2 ? ?; ok=? 1 0");
        assert_eq!(rows.notes(), "column \"tags\" is a list, and is left out\n");
    }
}

#[test]
fn a_key_may_first_occur_late_and_a_number_keeps_its_digits() {
    let text = format!(
        "{}{{\"id\": 123456789012345678901234567890, \"x\": 3, \"y\": 2}}",
        "{\"x\": 1, \"y\": 1}\n".repeat(2000)
    );
    let batches = file(text).batches(&file("x,y\n1,1\n2,2\n").schema(), &["id"]).unwrap();
    assert_eq!(batches[0].kept[0][1999..], ["", "123456789012345678901234567890"]);
}

#[test]
fn faults_name_their_line() {
    let second = |line: &str| file(format!("{{\"x\": 1, \"y\": 1}}\n{line}\n")).try_data().unwrap_err();
    for line in [r#"{"x": 2, "y""#, r#"{"x": NaN, "y": 2}"#, "[2, 2]", r#"{"x": 2} {"x": 3}"#] {
        assert_mentions(&second(line), &["line 2", "not one JSON object"]);
    }
    assert_mentions(&second(r#"{"x": 2, "x": 3, "y": 2}"#), &["line 2", "two values for \"x\""]);
    assert_mentions(&second(r#"{"a.b": 2, "a": {"b": 3}, "y": 2}"#), &["two values for \"a.b\""]);
    assert_mentions(&second(&format!("{}1{}", "{\"a\":".repeat(100_000), "}".repeat(100_000))), &["limit of 32"]);
    assert_mentions(&second(&format!("{{\"x\": \"{}\"}}", "a".repeat(2 << 20))), &["line 2", "limit of 1 MiB"]);
}
