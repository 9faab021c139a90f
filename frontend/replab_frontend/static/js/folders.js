/** Folders that someone drops or chooses, packed as one tar archive. No file is read until it is sent. */

/** @typedef {{path: string, file: File}} Placed */

const BLOCK = 512;
const encoder = new TextEncoder();

/**
 * Every file under what was dropped, without the hidden ones.
 * @param {FileSystemEntry[]} entries
 * @returns {Promise<Placed[]>}
 */
export async function filesUnder(entries) {
  const found = entries
    .filter((entry) => !entry.name.startsWith("."))
    .map(async (entry) => {
      if (entry.isDirectory) return filesUnder(await listing(/** @type {FileSystemDirectoryEntry} */ (entry)));
      const file = await new Promise((resolve, reject) =>
        /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
      );
      return [{ path: entry.fullPath.replace(/^\//, ""), file }];
    });
  return (await Promise.all(found)).flat();
}

/** @param {FileSystemDirectoryEntry} folder */
async function listing(folder) {
  const reader = folder.createReader();
  /** @type {FileSystemEntry[]} */
  const entries = [];
  for (;;) {
    // Each call gives the next hundred or so.
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return entries;
    entries.push(...batch);
  }
}

/** @param {Placed[]} files */
export function packed(files) {
  const parts = files.flatMap(({ path, file }) => {
    // A plain header holds only 100 bytes of a path and sizes below 8 GB, so both go in an extended one.
    const extended = new Blob([record("path", path), record("size", String(file.size))]);
    return [...member("x", extended, extended.size), ...member("0", file, 0)];
  });
  const tops = new Set(files.map(({ path }) => path.split("/")[0]));
  const name = tops.size === 1 ? [...tops][0].slice(0, 200) : "files";
  return new File([...parts, new Uint8Array(2 * BLOCK)], `${name}.tar`);
}

/**
 * @param {string} key
 * @param {string} value
 */
function record(key, value) {
  // It starts with its own length, which counts those digits too.
  const rest = ` ${key}=${value}\n`;
  const bytes = encoder.encode(rest).length;
  const digits = String(bytes + String(bytes).length).length;
  return `${bytes + digits}${rest}`;
}

/**
 * @param {string} type
 * @param {Blob} content
 * @param {number} statedSize
 */
function member(type, content, statedSize) {
  const header = new Uint8Array(BLOCK);
  /** @type {(offset: number, text: string) => void} */
  const put = (offset, text) => header.set(encoder.encode(text), offset);
  const [name, mode, size, checksum, kind, magic] = [0, 100, 124, 148, 156, 257];
  put(name, "file");
  put(mode, "0000644");
  put(size, statedSize.toString(8).padStart(11, "0"));
  put(kind, type);
  put(magic, "ustar\u000000");
  put(checksum, " ".repeat(8));
  const sum = header.reduce((total, byte) => total + byte, 0);
  put(checksum, `${sum.toString(8).padStart(6, "0")}\0`);
  return [header, content, new Uint8Array((BLOCK - (content.size % BLOCK)) % BLOCK)];
}
