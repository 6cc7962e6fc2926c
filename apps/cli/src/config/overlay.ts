export function isSection(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Sections are merged, and anything else is replaced. */
export function overlay(base: unknown, over: unknown): unknown {
  if (!isSection(over)) return over;
  if (!isSection(base)) return over;
  const merged = Object.entries(over).map(([key, value]) => [key, overlay(base[key], value)]);
  return { ...base, ...Object.fromEntries(merged) };
}
