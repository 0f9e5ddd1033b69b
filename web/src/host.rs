//! The border with `page/worker.js`. Only bytes cross it, so it needs no generated glue.

#![expect(unsafe_code, reason = "WebAssembly's imports and exports are foreign functions")]

use std::cell::RefCell;

use serde_json::json;

use crate::Engine;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Writes the request's JSON and its file, whose lengths were given to [`ask`].
    fn read(request: *mut u8, file: *mut u8);
    /// Writes `len` random bytes.
    fn randomize(bytes: *mut u8, len: usize);
    /// Reads the answer's JSON.
    safe fn reply(json: *const u8, len: usize);
    /// Reads a panic's message, and throws it.
    safe fn fail(message: *const u8, len: usize);
}

thread_local!(static ENGINE: RefCell<Engine> = RefCell::default());

#[unsafe(no_mangle)]
extern "C" fn ask(request_len: usize, file_len: usize) {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.to_string();
        fail(message.as_ptr(), message.len());
    }));
    let (mut request, mut file) = (vec![0; request_len], vec![0; file_len]);
    // SAFETY: the buffers have the lengths that the host asked for.
    unsafe { read(request.as_mut_ptr(), file.as_mut_ptr()) };
    let request = serde_json::from_slice(&request).expect("the page makes valid requests");
    let answer = match ENGINE.with_borrow_mut(|engine| engine.answer(request, &file)) {
        Ok(value) => json!({ "value": value }).to_string(),
        Err(error) => json!({ "error": error.to_string() }).to_string(),
    };
    reply(answer.as_ptr(), answer.len());
}

/// getrandom's `custom` backend, from which burn draws the ids of parameters.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    bytes: *mut u8,
    len: usize,
) -> Result<(), getrandom::Error> {
    // SAFETY: getrandom passes a buffer of `len` bytes.
    unsafe { randomize(bytes, len) };
    Ok(())
}
