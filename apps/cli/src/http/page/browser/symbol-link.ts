// The watched symbol is kept in the address, so that a reload or a shared link shows it again.

export function linkTo(symbol: string): string {
  return `#${new URLSearchParams({ symbol })}`;
}

export function linkedSymbol(): string | undefined {
  return new URLSearchParams(location.hash.slice(1)).get('symbol') || undefined;
}
