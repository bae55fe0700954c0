//! The SDK, natively. The integration tests also build this file as a plugin, and run it in weft.

use std::collections::HashMap;
use weft::*;

weft::export!(plugin);

fn plugin() -> Plugin {
    let label = Class::new("label", label).inputs(2, 2).property(Property::strings("missing").default(["n", "a"]));
    Plugin::new()
        .class(Class::new("copy", copy))
        .class(label)
        .class(Class::new("tally", tally).inputs(2, 2))
        .function(Function::new("half", &["n bigint"], "bigint", half))
}

/// Copies every column, last row first.
fn copy(plan: &mut Plan) -> Result {
    plan.new_rows();
    let mut columns = Vec::new();
    for Field { name, typ } in plan.schema().to_vec() {
        let input = plan.read(&name, &typ)?;
        columns.push((input, plan.write_from(&name, &typ, &[input])?));
    }
    plan.order_by_with("id", true, false)?;
    plan.global();
    plan.on_batch(move |batch, out| {
        for &(input, output) in &columns {
            out[output].extend((0..batch.rows()).map(|row| batch[input].value(row)));
        }
        Ok(())
    })
}

/// Keeps the rows whose id is in the side input, and adds a last row.
struct Label {
    id: In,
    side: (In, In),
    output: Out,
    labels: HashMap<Option<i64>, Value>,
    missing: Vec<String>,
}

fn label(plan: &mut Plan) -> Result {
    plan.pick_rows();
    plan.global();
    let side = (plan.inputs()[1].read("id", "bigint")?, plan.inputs()[1].read("label", "string")?);
    let (id, output, missing) = (plan.read("id", "bigint")?, plan.write("label", "string")?, plan.property("missing")?);
    log(Level::Warning, format_args!("planned {}", plan.context().node));
    plan.run(Label { id, side, output, labels: HashMap::new(), missing })
}

impl Transform for Label {
    fn side(&mut self, _: usize, batch: &Batch) -> Result {
        let labels = (0..batch.rows()).map(|row| batch[self.side.1].value(row));
        self.labels.extend(batch[self.side.0].iter().zip(labels));
        Ok(())
    }

    fn batch(&mut self, batch: &Batch, out: &mut Output) -> Result {
        for (row, id) in batch[self.id].iter().enumerate() {
            if let Some(label) = self.labels.get(&id) {
                out.pick(row);
                out[self.output].push(label);
                out.emit()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output) -> Result {
        out.pick(None);
        self.missing.iter().for_each(|piece| out[self.output].append(piece));
        out[self.output].end();
        Ok(())
    }
}

/// Counts each id's rows in both inputs.
fn tally(plan: &mut Plan) -> Result {
    plan.new_rows();
    plan.inputs().iter_mut().try_for_each(|input| input.key_by("id"))?;
    let (output, mut counts) = (plan.write("counts", "string")?, (0, 0));
    plan.on_group(move |_, group, out| {
        counts = (counts.0 + group.rows().len(), counts.1 + group.rows_of(1).len());
        if group.is_last() {
            out[output].push(format!("{}+{}", counts.0, counts.1));
            counts = (0, 0);
        }
        Ok(())
    })
}

fn half(rows: usize, args: &[Column], out: &mut Builder) -> Result {
    for (row, n) in args[0].iter::<i64>().enumerate() {
        assert!(n != Some(13), "unlucky number");
        if n.is_some_and(|n| n % 2 != 0) {
            return Err(Error::row(row, "it is odd"));
        }
    }
    out.numbers::<i64>(rows).iter_mut().zip(args[0].numbers::<i64>()).for_each(|(half, n)| *half = n / 2);
    out.copy_nulls(&args[0]);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use weft::testing::{call, Node, Null};

    fn two_inputs(class: &str) -> Node {
        let node = Node::new(class).input(&["id bigint"], rows![[1], [2], [1], [1]]);
        node.input(&["id bigint", "label string"], rows![[1, "one"], [3, "three"]])
    }

    #[test]
    fn nested_values_survive() {
        let map = Value::Map(vec![("k".into(), Value::Struct(vec![true.into(), 5i128.into()])), ("n".into(), Null)]);
        let mut rows = rows![[1, [Some(1.5), None], map], [2, Null, Null], [3, [0.0; 0], Value::Map(vec![])]];
        let schema = ["id tinyint", "a array<float>", "m map<string, struct<`a ``b`: boolean, d: decimal(5,2)>>"];
        let got = Node::new("copy").input(&schema, rows.clone()).run(plugin());
        rows.reverse();
        assert_eq!(got, Ok(rows));
    }

    #[test]
    fn side_inputs_picks_and_flush() {
        assert_eq!(two_inputs("label").run(plugin()), Ok(rows![[1, "one"], [1, "one"], [1, "one"], [Null, "na"]]));
    }

    #[test]
    fn keyed_inputs() {
        assert_eq!(two_inputs("tally").run(plugin()), Ok(rows![["3+1"], ["1+0"], ["0+1"]]));
    }

    #[test]
    fn functions() {
        assert_eq!(call(plugin(), "half", rows![[4], [Null]]), Ok(vec![2.into(), Null]));
        assert_eq!(call(plugin(), "half", rows![[4], [5]]), Err(Error::row(1, "it is odd")));
    }

    #[test]
    fn mistakes_are_named() {
        let lazy = Plugin::new().function(Function::new("f", &["n int"], "int", |_, _, _| Ok(())));
        assert_eq!(call(lazy, "f", rows![[1]]).unwrap_err().text, "the result of f was given 0 values instead of 1");
        let node = Node::new("label").input(&["id int"], rows![]).input(&["id bigint", "label string"], rows![]);
        assert_eq!(node.run(plugin()).unwrap_err().text, "column \"id\" of input 0 is int, but must be bigint");
        for bad in ["", "text", "decimal(39,0)", "array<int", "map<int>", "struct<int>", "int x"] {
            assert!(bad.parse::<Type>().is_err(), "{bad}");
        }
    }
}
