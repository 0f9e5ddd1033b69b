// Runs the engine of web/src away from the page's thread, so that no bot can freeze the page.
"use strict";

/** A new engine, as a function from a request and its file to `{ value }` or `{ error }`. */
async function instantiate(module) {
  let input, answer;
  const bytes = (start, length) => new Uint8Array(exports.memory.buffer, start >>> 0, length);
  const text = (start, length) => new TextDecoder().decode(bytes(start, length));
  const imports = {
    host: {
      read: (...starts) => input.forEach((part, index) => bytes(starts[index], part.length).set(part)),
      randomize: (start, length) => crypto.getRandomValues(bytes(start, length)),
      reply: (start, length) => (answer = JSON.parse(text(start, length))),
      fail: (start, length) => { throw new Error(text(start, length)); },
    },
  };
  // burn links to wasm-bindgen for clocks and futures, which playing a model never uses.
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    (imports[from] ??= {})[name] ??= () => { throw new Error(`${name} is not provided`); };
  }
  const { exports } = await WebAssembly.instantiate(module, imports);
  return (request, file = new ArrayBuffer(0)) => {
    input = [new TextEncoder().encode(JSON.stringify(request)), new Uint8Array(file)];
    exports.ask(input[0].length, input[1].length);
    return answer;
  };
}

const compiled = fetch("snake_web.wasm").then(async (response) => {
  if (!response.ok) throw new Error(`snake_web.wasm: HTTP ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
});
const engine = compiled.then(instantiate);

/** Tries a file on a spare engine, because one that runs out of memory cannot be used again. */
async function refusal(request, file) {
  const spare = await instantiate(await compiled);
  try {
    return spare(request, file).error;
  } catch {
    return "it is damaged, or too large for a browser";
  }
}

onmessage = async ({ data: { request, ownFile, file = ownFile }, ports: [port] }) => {
  try {
    const error = ownFile && (await refusal(request, file));
    port.postMessage(error ? { error } : (await engine)(request, file));
  } catch (cause) {
    port.postMessage({ error: `the engine failed (${cause.message}); reload the page, in a recent browser` });
  }
};
