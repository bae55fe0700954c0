//! An open class, as both the module and native tests drive it.

use crate::batch::Sink;
use crate::{Batch, Error, Group, Output, Plan, Result, Transform};

pub(crate) struct Instance {
    transform: Box<dyn Transform>,
    out: Output,
}

impl Instance {
    pub fn open(plan: &mut Plan, sink: Sink) -> Self {
        Self { transform: plan.transform.take().expect("a plan has a transform"), out: Output::new(plan, sink) }
    }

    pub fn side(&mut self, batch: &Batch) -> Result {
        let input = batch.parts[0].input;
        self.transform.side(input, batch).map_err(|error| Error { input: error.input.or(Some(input)), ..error })
    }

    pub fn process(&mut self, batch: &Batch) -> Result {
        self.out.input_rows = batch.rows();
        self.transform.batch(batch, &mut self.out)?;
        for index in 0..batch.parts[0].groups.len().saturating_sub(1) {
            self.transform.group(batch, &Group { batch, index }, &mut self.out)?;
        }
        self.out.send()
    }

    pub fn flush(&mut self) -> Result {
        self.out.input_rows = 0;
        self.transform.flush(&mut self.out)?;
        self.out.send()
    }
}
