// Packs Files side by side into a ustar archive.

const BLOCK = 512;
const encoder = new TextEncoder();

function header(file, mode) {
  if (encoder.encode(file.name).length > 100) throw new Error(`The name "${file.name}" is over 100 bytes.`);
  const block = new Uint8Array(BLOCK);
  const put = (at, text) => block.set(encoder.encode(text), at);
  const octal = (value, digits) => value.toString(8).padStart(digits, "0");
  put(0, file.name);
  put(100, octal(mode, 7));
  put(124, octal(file.size, 11));
  put(136, octal(Math.max(0, Math.floor(file.lastModified / 1000)), 11));
  put(148, " ".repeat(8));
  put(156, "0");
  put(257, "ustar\u000000");
  put(148, `${octal(block.reduce((total, byte) => total + byte), 6)}\0`);
  return block;
}

export function tar(files, mode) {
  const entries = files.flatMap((file) => [header(file, mode), file, new Uint8Array(-file.size & (BLOCK - 1))]);
  return new Blob([...entries, new Uint8Array(2 * BLOCK)]);
}
