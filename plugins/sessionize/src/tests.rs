use super::*;
use weft::rows;
use weft::testing::{Node, Null};

fn node() -> Node {
    Node::new("sessionize").property("key", ["user"]).property("time", "at").property("gap", "1ms")
}

#[test]
fn sessions_are_the_same_in_batches_of_any_size() {
    let events = rows![["b", 9], ["a", 2001], ["a", 0], [Null, 5], ["a", Null], ["a", 1000], ["a", 2001], [Null, 7]];
    let want = rows![
        [Null, 5, 1, "\\N#1"],
        [Null, 7, 1, "\\N#1"],
        ["a", Null, Null, Null],
        ["a", 0, 1, "a#1"],
        ["a", 1000, 1, "a#1"],
        ["a", 2001, 2, "a#2"],
        ["a", 2001, 2, "a#2"],
        ["b", 9, 1, "b#1"],
    ];
    for size in 1..7 {
        let got = node().input(&["user string", "at timestamp"], events.clone()).batch_rows(size).run(plugin());
        assert_eq!(got.as_ref(), Ok(&want), "in batches of {size}");
    }
}

#[test]
fn different_keys_have_different_ids() {
    let events = rows![["a", "b#c", 0], ["a#b", "c", 0], ["\\N", "", 0], [Null, "", 0]];
    let node = node().property("key", ["x", "y"]).input(&["x string", "y string", "at date"], events);
    let ids: Vec<_> = node.run(plugin()).unwrap().into_iter().map(|row| row[4].clone()).collect();
    assert_eq!(ids, [r"\N##1", r"\\N##1", r"a#b\#c#1", r"a\#b#c#1"].map(Value::from));
}

#[test]
fn dates_and_extreme_times() {
    let days = node().property("gap", "36h").input(&["user int", "at date"], rows![[7, 0], [7, 1], [7, 3]]);
    assert_eq!(days.run(plugin()), Ok(rows![[7, 0, 1, "7#1"], [7, 1, 1, "7#1"], [7, 3, 2, "7#2"]]));
    let ends = node().input(&["user int", "at timestamp"], rows![[7, i64::MIN], [7, i64::MAX]]);
    assert_eq!(ends.run(plugin()), Ok(rows![[7, i64::MIN, 1, "7#1"], [7, i64::MAX, 2, "7#2"]]));
}

#[test]
fn durations() {
    assert_eq!(parse_duration("1h30m"), Some(5400 * SECOND));
    assert_eq!(parse_duration("2 days"), Some(2 * DAY));
    for bad in ["", "30", "m", "-1s", "1.5h", "1h30", "99999999999999999d"] {
        assert_eq!(parse_duration(bad), None, "{bad}");
    }
}

#[test]
fn mistakes_point_at_their_property() {
    let blamed = |node: Node, schema| node.input(schema, rows![]).run(plugin()).unwrap_err().property.unwrap();
    assert_eq!(blamed(node(), &["user string", "at bigint"]), "time");
    assert_eq!(blamed(node(), &["user array<int>", "at date"]), "key");
    assert_eq!(blamed(node().property("gap", "soon"), &["user string", "at date"]), "gap");
}
