//! The figures that commands print and write as JSON.

use serde_json::Value;

/// The number at a JSON pointer.
#[track_caller]
pub fn number(json: &Value, pointer: &str) -> f64 {
    let found = json.pointer(pointer).and_then(Value::as_f64);
    found.unwrap_or_else(|| panic!("no number at {pointer}"))
}

#[track_caller]
pub fn assert_above(json: &Value, pointer: &str, limit: f64) {
    let found = number(json, pointer);
    assert!(found > limit, "{pointer} is {found}, and not above {limit}");
}

#[track_caller]
pub fn assert_below(json: &Value, pointer: &str, limit: f64) {
    let found = number(json, pointer);
    assert!(found < limit, "{pointer} is {found}, and not below {limit}");
}

/// Demands that `all` has each field of `part`, with the same value.
#[track_caller]
pub fn assert_includes(all: &Value, part: &Value) {
    for (key, value) in part.as_object().expect("an object") {
        assert_eq!(&all[key], value, "{key}");
    }
}

/// The names of the checks that failed in a gate or a reconstruction.
pub fn failed_checks(metrics: &Value) -> Vec<String> {
    let checks = metrics["checks"].as_array().expect("checks");
    let failed = checks.iter().filter(|check| check["passed"] == false);
    failed.map(|check| check["name"].as_str().expect("a name").to_owned()).collect()
}
