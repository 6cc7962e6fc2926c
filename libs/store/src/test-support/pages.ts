export const KEYS = Array.from({ length: 400 }, (_, index) => `page-${index}`);

export function pageOf(round: number): Buffer {
  return Buffer.from(new Uint32Array(1024).fill(round).buffer);
}
