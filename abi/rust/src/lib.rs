//! The SDK for weft plugins: WebAssembly modules that weft calls with whole columns.
//!
//! ```
//! use weft::{Class, Plan, Plugin, Property, Result};
//!
//! weft::export!(plugin);
//!
//! fn plugin() -> Plugin {
//!     Plugin::new().class(Class::new("upper", upper).property(Property::column("column")))
//! }
//!
//! fn upper(plan: &mut Plan) -> Result {
//!     let name: String = plan.property("column")?;
//!     let text = plan.read(&name, "string")?;
//!     let loud = plan.write(&name, "string")?;
//!     plan.on_batch(move |batch, out| {
//!         out[loud].extend(batch[text].iter::<&str>().map(|text| text.map(str::to_uppercase)));
//!         Ok(())
//!     })
//! }
//! ```

// Only the module calls the ABI's side of the SDK, and only native tests call the other.
#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]

mod batch;
mod builder;
mod column;
mod error;
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod exports;
mod files;
mod instance;
mod plan;
mod plugin;
mod request;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
mod types;
mod value;
mod wire;

pub use batch::{Batch, Group, Output, Transform};
pub use builder::{Builder, Push};
pub use column::{Column, Number, Read};
pub use error::{log, Error, Level, Result};
pub use files::read_file;
pub use plan::{In, Input, Out, Plan};
pub use plugin::{Class, Function, Plugin, Property};
pub use request::{Context, FromProperty};
pub use types::{Field, Kind, Type};
pub use value::Value;

/// Makes a `fn() -> Plugin` the module's plugin. Use it once in a crate.
#[macro_export]
macro_rules! export {
    ($plugin:path) => {
        const _: fn() -> $crate::Plugin = $plugin;

        #[cfg(target_arch = "wasm32")]
        #[no_mangle]
        unsafe extern "C" fn weft_call(op: u32, request: *const u8, size: usize) -> u32 {
            unsafe { $crate::exports::call($plugin, op, request, size) }
        }
    };
}
