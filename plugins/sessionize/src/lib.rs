//! Splits each key's events into sessions, wherever they pause for longer than a gap.

use std::fmt::Write;
use weft::{Batch, Class, Error, Group, In, Kind, Out, Output, Plan, Plugin, Property, Result, Transform, Value};

#[cfg(test)]
mod tests;

weft::export!(plugin);

const SECOND: u64 = 1_000_000;
const DAY: u64 = 86_400 * SECOND;

fn plugin() -> Plugin {
    let class = Class::new("sessionize", plan)
        .about("Numbers each key's sessions, and gives each an id.")
        .property(Property::columns("key").about("The columns that say whose event it is."))
        .property(Property::column("time").about("When it happened: a timestamp or a date."))
        .property(Property::string("gap").default("30m").about("The longest pause within a session."))
        .property(Property::string("number_column").default("session_number").about("The name of the number."))
        .property(Property::string("id_column").default("session_id").about("The name of the id."));
    Plugin::new().about("Splits events into sessions.").class(class)
}

fn plan(plan: &mut Plan) -> Result {
    let (keys, time) = (plan_keys(plan)?, plan_time(plan)?);
    let gap: String = plan.property("gap")?;
    let mistake = || Error::property("gap", format!("{gap:?} is not a duration such as 90s, 30m, 1h30m or 7d"));
    let gap = parse_duration(&gap).ok_or_else(mistake)?;
    let number = plan.write(&plan.property::<String>("number_column")?, "bigint")?;
    let id = plan.write(&plan.property::<String>("id_column")?, "string")?;
    plan.run(Sessionize { keys, time, gap, number, id, last_time: None, session: 0, session_id: String::new() })
}

fn plan_keys(plan: &mut Plan) -> Result<Vec<In>> {
    let names: Vec<String> = plan.property("key")?;
    if names.is_empty() {
        return Err(Error::property("key", "the key needs at least one column"));
    }
    let key = |name: &String| {
        let typ = &plan.field(name)?.typ;
        if matches!(typ.kind, Kind::Array | Kind::Map | Kind::Struct) {
            return Err(Error::property("key", format!("column {name:?} is {typ}, but a key cannot be nested")));
        }
        plan.key_by(name)?;
        plan.read_any(name)
    };
    names.iter().map(key).collect()
}

fn plan_time(plan: &mut Plan) -> Result<In> {
    let name: String = plan.property("time")?;
    let typ = &plan.field(&name)?.typ;
    if !matches!(typ.kind, Kind::Timestamp | Kind::TimestampNtz | Kind::Date) {
        let text = format!("column {name:?} is {typ}, but must be a timestamp or a date: see to_timestamp");
        return Err(Error::property("time", text));
    }
    plan.order_by(&name)?;
    plan.read_any(&name)
}

/// Returns microseconds.
fn parse_duration(text: &str) -> Option<u64> {
    let (mut rest, mut total) = (text.trim(), 0u64);
    loop {
        let (count, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let unit;
        (unit, rest) = after.split_at(after.find(|c: char| c.is_ascii_digit()).unwrap_or(after.len()));
        let unit = match unit.trim() {
            "ms" => SECOND / 1000,
            "s" | "second" | "seconds" => SECOND,
            "m" | "minute" | "minutes" => 60 * SECOND,
            "h" | "hour" | "hours" => 3600 * SECOND,
            "d" | "day" | "days" => DAY,
            _ => return None,
        };
        total = total.checked_add(count.parse::<u64>().ok()?.checked_mul(unit)?)?;
        if rest.is_empty() {
            return Some(total);
        }
    }
}

struct Sessionize {
    keys: Vec<In>,
    time: In,
    gap: u64,
    number: Out,
    id: Out,
    // The rest is about the current key, whose rows may span batches.
    last_time: Option<i64>,
    session: i64,
    session_id: String,
}

impl Transform for Sessionize {
    fn group(&mut self, batch: &Batch, group: &Group, out: &mut Output) -> Result {
        if group.is_first() {
            (self.last_time, self.session) = (None, 0);
        }
        let times = &batch[self.time];
        let in_days = times.kind() == Kind::Date;
        let gap = if in_days { self.gap / DAY } else { self.gap };
        for row in group.rows() {
            let Some(time) = (if in_days { times.get::<i32>(row).map(i64::from) } else { times.get(row) }) else {
                out[self.number].push_null();
                out[self.id].push_null();
                continue;
            };
            if self.last_time.replace(time).is_none_or(|last| time.abs_diff(last) > gap) {
                self.start_session(batch, row)?;
            }
            out[self.number].push(self.session);
            out[self.id].push(&self.session_id);
        }
        Ok(())
    }
}

impl Sessionize {
    /// The id spells the key out, so that no two sessions can share one.
    fn start_session(&mut self, batch: &Batch, row: usize) -> Result {
        self.session += 1;
        let id = &mut self.session_id;
        id.clear();
        for &key in &self.keys {
            match batch[key].value(row) {
                Value::String(text) => text.chars().for_each(|c| {
                    id.extend(matches!(c, '#' | '\\').then_some('\\'));
                    id.push(c);
                }),
                Value::Int(number) => write!(id, "{number}")?,
                Value::Decimal(number) => write!(id, "{number}")?,
                // Adding 0 makes -0 and 0, which are one key, read the same.
                Value::Float(number) => write!(id, "{}", number + 0.0)?,
                Value::Bool(flag) => write!(id, "{flag}")?,
                Value::Binary(bytes) => bytes.iter().try_for_each(|byte| write!(id, "{byte:02x}"))?,
                _ => id.push_str("\\N"),
            }
            id.push('#');
        }
        Ok(write!(id, "{}", self.session)?)
    }
}
