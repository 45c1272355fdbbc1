//! Counts with decimals, which are exact from the command to the drain.

use crate::common::Protocols;

fn shop(sale: &str) -> String {
    format!(
        r#""drain": true, "default_window": "ever", "signals": {{"view": {{"kind": "count", "dedup": "day"}} {sale}}},
        "windows": {{"ever": {{"kind": "total", "require": {{"view": 0}}}}, "trend": {{"kind": "decay", "half_life": "1h"}}}}"#
    )
}

fn with_decimals(decimals: u8) -> String {
    shop(&format!(r#", "sale": {{"kind": "count", "dedup": "none", "decimals": {decimals}}}"#))
}

#[track_caller]
fn drain(both: &mut Protocols, counts: &str) {
    let mut client = both.server.connect();
    for database in 0..2 {
        client.run(&format!("SELECT {database}"));
        let batch = client.run("HOT.DRAIN b");
        assert_eq!(batch.field("counts").to_string(), counts);
        client.run(&format!("HOT.ACK b {}", batch.field("batch")));
    }
}

#[test]
fn sums_are_exact_and_drain_as_decimal_strings() {
    let mut both = Protocols::defined(&with_decimals(2));
    for value in ["0.1", "0.20", "-3e-1", "19.99", "1.999e1", "+.02", "-40."] {
        both.expect(&format!("HOT.ADD b sale void '' VALUE {value}"), "1");
    }
    both.expect_fields("HOT.EXPLAIN b void", "values reasons", "{sale: 0.0, view: 0} ['absent', 'score']");
    for event in [
        "ADD b sale kettle '' VALUE 19.99",
        "MADD b sale 1 kettle ann",
        "ADD b sale mug '' VALUE -0.5",
        "VIEW b mug ann",
    ] {
        both.run(&format!("HOT.{event}"));
    }
    both.run("HOT.ADD b sale kettle '' VALUE 100.07 IMPORT");
    both.expect("HOT.TOP b 5 WITHSCORES", "['kettle', 121.06, 'mug', 1.0]");
    both.expect("HOT.TOP b 5 FILTER sale==121.06", "['kettle']");
    both.expect_fields("HOT.GET b kettle WINDOW trend", "score values", "20.99 {sale: 20.99, view: 0.0}");
    drain(&mut both, "[['sale', 'kettle', '20.99'], ['sale', 'mug', '-0.50'], ['view', 'mug', 1]]");
    assert!(both.refuse("HOT.ADD b sale kettle '' IMPORT", "ERR").contains("with a VALUE"));
}

#[test]
fn a_value_with_more_decimals_or_too_many_units_is_refused() {
    let mut both = Protocols::defined(&with_decimals(2));
    for value in ["19.999", "1e-3", "0.30000000000000004", "19.990000000000000000001", "1e-400"] {
        let error = both.refuse(&format!("HOT.ADD b sale kettle '' VALUE {value}"), "ERR");
        assert!(error.contains("more decimals than the 2"), "{error}");
    }
    for value in ["10000000000.01", "-10000000001", "9223372036854775807", "19,99", "$5", "nan"] {
        let error = both.refuse(&format!("HOT.ADD b sale kettle '' VALUE {value}"), "ERR");
        assert!(error.contains("from -10000000000.00 to 10000000000.00"), "{error}");
    }
    assert!(both.refuse("HOT.ADD b view kettle ann VALUE 19.99", "ERR").contains("\"decimals\""));
    both.expect("HOT.ADD b sale kettle '' VALUE 9999999999.99", "1");
    assert!(both.refuse(&Protocols::define(&with_decimals(7)), "ERR").contains("decimals: must be from 0 to 6"));
}

#[test]
fn other_decimals_need_force_and_an_empty_queue() {
    let mut both = Protocols::defined(&with_decimals(2));
    both.run("HOT.ADD b sale kettle '' VALUE 19.99");
    let [to_three, without] = [with_decimals(3), shop("")].map(|fields| Protocols::define(&fields));
    let refuse_for_rows = |both: &mut Protocols| {
        assert!(both.refuse(&format!("{to_three} FORCE"), "ERR").contains("wait to be drained"));
    };
    refuse_for_rows(&mut both);
    // The rows outlive their signal, and keep their decimals.
    both.run(&format!("{without} FORCE"));
    refuse_for_rows(&mut both);
    both.run(&Protocols::define(&with_decimals(2)));
    both.server.run("DEBUG RELOAD");
    both.server.run("HOT.DRAIN b");
    refuse_for_rows(&mut both);
    drain(&mut both, "[['sale', 'kettle', '19.99']]");

    both.run("HOT.ADD b sale kettle '' VALUE 5 IMPORT");
    both.run("HOT.VIEW b kettle ann");
    assert!(both.refuse(&to_three, "ERR").contains("all of signal 'sale' (another number of decimals)"));
    both.expect(&format!("{to_three} FORCE"), "OK");
    both.expect_fields("HOT.ADD b sale kettle '' VALUE 0.001 DETAILS", "values", "{sale: 0.001, view: 1}");
}
