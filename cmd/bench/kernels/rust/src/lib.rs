//! The benchmark's string kernel.

use weft::{Class, Plan, Plugin, Property, Result};

weft::export!(plugin);

fn plugin() -> Plugin {
    Plugin::new().class(Class::new("slug", plan).property(Property::column("column")))
}

fn plan(plan: &mut Plan) -> Result {
    let name: String = plan.property("column")?;
    let (input, output) = (plan.read(&name, "string")?, plan.write(&name, "string")?);
    // What each byte becomes.
    let table: [u8; 256] = std::array::from_fn(|byte| match byte as u8 {
        byte if byte.is_ascii_alphanumeric() || !byte.is_ascii() => byte.to_ascii_lowercase(),
        _ => b'-',
    });
    plan.on_batch(move |batch, out| {
        let out = &mut out[output];
        for text in batch[input].iter::<&[u8]>() {
            match text {
                Some(text) => out.push_with(text.len(), |room| slug(text, &table, room)),
                None => out.push_null(),
            }
        }
        Ok(())
    })
}

fn slug(text: &[u8], table: &[u8; 256], room: &mut [u8]) -> usize {
    let (mut size, mut in_word) = (0, false);
    for &byte in text {
        let byte = table[usize::from(byte)];
        room[size] = byte;
        size += usize::from(in_word | (byte != b'-'));
        in_word = byte != b'-';
    }
    size - usize::from(size > 0 && !in_word)
}

#[test]
fn slugs() {
    use weft::{rows, testing::*};
    let input = rows![["  Héllo,  World 42!"], [Null], ["--"], [""], ["A"]];
    let got = Node::new("slug").property("column", "text").input(&["text string"], input).run(plugin());
    assert_eq!(got, Ok(rows![["héllo-world-42"], [Null], [""], [""], ["a"]]));
}
