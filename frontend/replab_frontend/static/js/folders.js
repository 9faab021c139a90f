/** Folders that someone drops or chooses, packed as one tar archive. No file is read until it is sent. */

/** @typedef {{path: string, file: File}} Placed */

const BLOCK = 512;
/** Where each field starts in a tar header. */
const OFFSETS = { name: 0, mode: 100, size: 124, checksum: 148, type: 156, magic: 257 };
const TYPES = { file: "0", extendedHeader: "x" };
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
      if (entry.isDirectory) {
        const folder = /** @type {FileSystemDirectoryEntry} */ (entry);
        return filesUnder(await listing(folder));
      }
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
    return [...member(TYPES.extendedHeader, extended, extended.size), ...member(TYPES.file, file, 0)];
  });
  const tops = new Set(files.map(({ path }) => path.split("/")[0]));
  const name = tops.size === 1 ? [...tops][0].slice(0, 200) : "files";
  const endOfArchive = new Uint8Array(2 * BLOCK);
  return new File([...parts, endOfArchive], `${name}.tar`);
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
  put(OFFSETS.name, "file");
  put(OFFSETS.mode, "0000644");
  put(OFFSETS.size, statedSize.toString(8).padStart(11, "0"));
  put(OFFSETS.type, type);
  put(OFFSETS.magic, "ustar\0" + "00"); // the format's name, and its version
  put(OFFSETS.checksum, " ".repeat(8)); // the sum counts its own field as spaces
  const sum = header.reduce((total, byte) => total + byte, 0);
  put(OFFSETS.checksum, `${sum.toString(8).padStart(6, "0")}\0`);
  const padding = new Uint8Array((BLOCK - (content.size % BLOCK)) % BLOCK);
  return [header, content, padding];
}
