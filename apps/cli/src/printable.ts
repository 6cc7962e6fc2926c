/** Escapes control characters, so that text from a feed cannot steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}

export function printWarnings(warnings: readonly string[]): void {
  for (const warning of warnings) process.stderr.write(`ticksieve: warning: ${printable(warning)}\n`);
}
