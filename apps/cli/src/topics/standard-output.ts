/** Resolves once the reader has taken it, so a slow one holds the writer back and the bytes may be reused. */
export function writeOutput(data: string | Uint8Array): Promise<void> {
  return new Promise((resolve) => process.stdout.write(data, () => resolve()));
}
