//! The module's side of the ABI: its exports, and the structs that batches cross in.

use crate::batch::Part;
use crate::builder::Buffer;
use crate::instance::Instance;
use crate::request::Request;
use crate::wire::{Message, Reader};
use crate::{Batch, Column, Error, Kind, Plan, Plugin, Result};
use std::cell::RefCell;
use std::ptr::null;

#[link(wasm_import_module = "weft")]
extern "C" {
    fn send(what: u32, pointer: *const u8, size: usize);
}

const REPLY: u32 = 1;
const BATCH: u32 = 2;
const LOG: u32 = 3;
const ERROR: u32 = 4;

const DESCRIBE: u32 = 1;
const PLAN: u32 = 2;
const OPEN: u32 = 3;
const SIDE: u32 = 4;
const PROCESS: u32 = 5;
const FLUSH: u32 = 6;
const FUNCTION: u32 = 7;

const DONE: u32 = 0;
const FAILED: u32 = 1;
const UNKNOWN_OP: u32 = 2;

#[repr(C)]
struct RawCall {
    size: usize,
    function: usize,
    flags: u32,
    group_count: usize,
    batch_count: usize,
    batches: *const RawBatch,
}

#[repr(C)]
struct RawBatch {
    input: usize,
    rows: usize,
    column_count: usize,
    columns: *const RawColumn,
    groups: *const u32,
    source_rows: *const i32,
}

#[repr(C)]
struct RawColumn {
    kind: u32,
    length: usize,
    validity: *const u8,
    offsets: *const u32,
    data: *const u8,
    data_size: usize,
    child_count: usize,
    children: *const RawColumn,
}

struct Guest {
    plugin: Plugin,
    open: Option<Instance>,
}

thread_local! {
    static REQUEST: RefCell<Buffer> = RefCell::default();
    static GUEST: RefCell<Option<Guest>> = const { RefCell::new(None) };
}

#[no_mangle]
extern "C" fn weft_abi_version() -> u32 {
    1
}

#[no_mangle]
extern "C" fn weft_buffer(size: usize) -> *mut u8 {
    REQUEST.with_borrow_mut(|buffer| buffer.room(size).as_mut_ptr())
}

/// # Safety
///
/// The arguments must be those that the host gave to `weft_call`.
pub unsafe fn call(plugin: fn() -> Plugin, op: u32, request: *const u8, size: usize) -> u32 {
    if !(DESCRIBE..=FUNCTION).contains(&op) {
        return UNKNOWN_OP;
    }
    let outcome = GUEST.with_borrow_mut(|guest| {
        let guest = guest.get_or_insert_with(|| {
            std::panic::set_hook(Box::new(report_panic));
            Guest { plugin: plugin(), open: None }
        });
        guest.operate(op, slice(request, size))
    });
    outcome.map_err(|error| send_message(ERROR, error.encode())).map_or(FAILED, |()| DONE)
}

/// A panic cannot return, and ends in a trap that says nothing. A second error makes the host stop at once, with the first.
fn report_panic(panic: &std::panic::PanicHookInfo) {
    let error = Error::new(panic.to_string().replacen(":\n", ": ", 1));
    send_message(ERROR, error.encode());
    send_message(ERROR, error.encode());
}

impl Guest {
    unsafe fn operate(&mut self, op: u32, request: &[u8]) -> Result {
        let call = || &*request.as_ptr().cast::<RawCall>();
        match op {
            DESCRIBE => send_message(REPLY, self.plugin.encode()),
            PLAN => send_message(REPLY, self.plan(Reader(request))?.encode()),
            OPEN => {
                self.open = None;
                self.open = Some(Instance::open(&mut self.plan(Reader(request))?, Box::new(send_batch)));
            }
            SIDE => self.instance()?.side(&read_batch(call()))?,
            PROCESS => self.instance()?.process(&read_batch(call()))?,
            FLUSH => self.instance()?.flush()?,
            _ => {
                let batch = read_batch(call());
                let result = self.plugin.functions[call().function].evaluate(batch.rows(), &batch.parts[0].columns)?;
                send_batch(batch.rows(), &[result], &[])?;
            }
        }
        Ok(())
    }

    fn plan(&self, request: Reader) -> Result<Plan> {
        let class = self.plugin.find_class(&request.get(1).text())?;
        Plan::make(class, Request::decode(class, request))
    }

    fn instance(&mut self) -> Result<&mut Instance> {
        self.open.as_mut().ok_or_else(|| Error::new("no class is open"))
    }
}

unsafe fn slice<'a, T>(pointer: *const T, length: usize) -> &'a [T] {
    if pointer.is_null() || length == 0 {
        return &[];
    }
    std::slice::from_raw_parts(pointer, length)
}

unsafe fn read_batch(call: &RawCall) -> Batch<'_> {
    let parts = slice(call.batches, call.batch_count).iter().map(|batch| Part {
        input: batch.input,
        rows: batch.rows,
        columns: read_columns(slice(batch.columns, batch.column_count)),
        groups: slice(batch.groups, call.group_count + 1),
    });
    Batch { parts: parts.collect(), continued: call.flags & 1 != 0, unfinished: call.flags & 2 != 0 }
}

unsafe fn read_columns(columns: &[RawColumn]) -> Vec<Column<'_>> {
    let columns = columns.iter().map(|raw| Column {
        kind: Kind::from_number(raw.kind),
        len: raw.length,
        validity: slice(raw.validity, raw.length.div_ceil(8)),
        offsets: slice(raw.offsets, raw.length + 1),
        data: slice(raw.data, raw.data_size),
        children: read_columns(slice(raw.children, raw.child_count)),
    });
    columns.collect()
}

fn pointer<T>(values: &[T]) -> *const T {
    values.first().map_or(null(), |_| values.as_ptr())
}

/// Lays columns out for the host. They live as long as `kept`.
fn lay_out(columns: &[Column], kept: &mut Vec<Vec<RawColumn>>) -> *const RawColumn {
    let raw = columns.iter().map(|column| RawColumn {
        kind: column.kind as u32,
        length: column.len,
        validity: pointer(column.validity),
        offsets: pointer(column.offsets),
        data: pointer(column.data),
        data_size: column.data.len(),
        child_count: column.children.len(),
        children: lay_out(&column.children, kept),
    });
    let raw: Vec<_> = raw.collect();
    let first = pointer(&raw);
    kept.push(raw);
    first
}

fn send_batch(rows: usize, columns: &[Column], picks: &[i32]) -> Result {
    let mut kept = Vec::new();
    let (column_count, columns) = (columns.len(), lay_out(columns, &mut kept));
    let batch = RawBatch { input: 0, rows, column_count, columns, groups: null(), source_rows: pointer(picks) };
    // SAFETY: the host only reads, and has copied all by the time it returns.
    unsafe { send(BATCH, (&raw const batch).cast(), size_of::<RawBatch>()) };
    Ok(())
}

fn send_message(what: u32, message: Message) {
    let bytes = message.as_ref();
    // SAFETY: as in send_batch.
    unsafe { send(what, bytes.as_ptr(), bytes.len()) }
}

pub(crate) fn send_log(entry: Message) {
    send_message(LOG, entry);
}
