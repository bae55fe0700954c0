//! The folder that an administrator may grant.

use crate::{Error, Result};

/// Returns a file of the granted folder, by a name such as `models/words.txt`. In a native test, the folder is `testdata`.
pub fn read_file(name: &str) -> Result<Vec<u8>> {
    read(name).ok_or_else(|| Error::new(format_args!("cannot read {name:?}")))
}

#[cfg(target_arch = "wasm32")]
fn read(name: &str) -> Option<Vec<u8>> {
    #[link(wasm_import_module = "weft")]
    extern "C" {
        fn read_file(name: *const u8, name_size: usize, buffer: *mut u8, size: usize) -> i32;
    }
    let mut content = Vec::new();
    loop {
        // SAFETY: the host writes only within the buffer.
        let size = unsafe { read_file(name.as_ptr(), name.len(), content.as_mut_ptr(), content.len()) };
        let size = usize::try_from(size).ok()?;
        let copied = size <= content.len();
        content.resize(size, 0);
        if copied {
            return Some(content);
        }
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn read(name: &str) -> Option<Vec<u8>> {
    std::fs::read(format!("testdata/{}", name.strip_prefix("/data/").unwrap_or(name))).ok()
}
