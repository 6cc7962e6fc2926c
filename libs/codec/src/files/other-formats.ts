import { SieveError } from '@ticksieve/engine';

const unpack = (command: string): string => `Unpack it, or pipe it in: ${command} FILE | ticksieve ... -`;
const SAVE = 'Save the sheet as CSV.';
const CONVERT = 'Convert it to CSV or JSON Lines.';

export const PARQUET_START = 'PAR[1E][\0-\x1f]';
export const NEEDS_A_FILE =
  'Parquet is read from its end, so it cannot come from standard input, a pipe or gzip. Name the file itself.';

/** How a file starts, with one character for each byte; what it then is; and the remedy. The first that fits counts. */
const SIGNATURES: readonly (readonly [start: string, what: string, remedy: string])[] = [
  ['PK\x03\x04.*(?:\\[Content_Types\\]\\.xml|xl/work)', 'an Excel workbook (xlsx)', SAVE],
  ['PK\x03\x04.{26}mimetypeapplication/vnd\\.oasis', 'an OpenDocument spreadsheet', SAVE],
  ['\xd0\xcf\x11\xe0', 'an Excel workbook (xls)', SAVE],
  ['PK(?:\x03\x04|\x05\x06|\x07\x08)', 'a zip file', unpack('unzip -p')],
  ['7z\xbc\xaf', 'a 7z archive', unpack('7z x -so')],
  ['Rar!\x1a', 'a RAR archive', unpack('unrar p -inul')],
  ['BZh\\d1AY&SY', 'a bzip2 file', unpack('bzip2 -dc')],
  ['\xfd7zXZ', 'an xz file', unpack('xz -dc')],
  ['[(]\xb5\x2f\xfd', 'a Zstandard file', unpack('zstd -dc')],
  ['\x04\x22\x4d\x18', 'an LZ4 file', unpack('lz4 -dc')],
  ['.{257}ustar(?:\0|  \0)', 'a tar archive', unpack('tar -xOf')],
  [PARQUET_START, 'a Parquet file', NEEDS_A_FILE],
  ['ARROW1\0', 'an Arrow file', CONVERT],
  ['Obj\x01', 'an Avro container file', CONVERT],
  ['DBN[\x01-\x08]', 'a Databento DBN file', CONVERT],
];

/** Refuses a file whose first bytes show that it is not text in `encoding`, which is undefined for UTF-8. */
export function refuseOtherBytes(name: string, first: Buffer, encoding: string | undefined): void {
  const refuse = (problem: string): never => {
    throw new SieveError('usage', 'input_format', `${name} ${problem}`);
  };
  const start = first.toString('latin1');
  for (const [signature, what, remedy] of SIGNATURES)
    if (new RegExp(`^${signature}`, 's').test(start)) refuse(`is ${what}. ${remedy}`);
  const marked = { '\xff\xfe': 'utf-16le', '\xfe\xff': 'utf-16be' }[start.slice(0, 2)];
  if (encoding === undefined) {
    if (marked !== undefined || start.slice(0, 8).includes('\0'))
      refuse(
        `is not UTF-8 text. Set input.encoding${marked ? ` to ${marked}` : ''}. For init and dedup, that is --encoding.`,
      );
    return;
  }
  const actual = start.startsWith('\xef\xbb\xbf') ? 'utf-8' : (marked ?? encoding);
  if (actual !== encoding)
    refuse(`starts with the byte-order mark of ${actual}, but input.encoding is ${encoding}.`);
}
