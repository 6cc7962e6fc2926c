export type Row = Readonly<Record<string, string | number | boolean | null>>;

/** A suite's result: tables by name. The names are unique across suites, and the docs refer to them. */
export type Tables = Readonly<Record<string, readonly Row[]>>;

/** What the suites of one invocation share. */
export interface Session {
  readonly toy: boolean;
  /** Removed when the invocation ends. */
  readonly scratchDir: string;
  /** The figure for this invocation's size. */
  sized<T>(full: T, toy: T): T;
  /** Only the cases that `--only` names. */
  select<T extends { readonly name: string }>(cases: readonly T[]): T[];
  /** Makes a resource on first use, and gives every later caller the same one. */
  shared<T>(make: (session: Session) => Promise<T>): Promise<T>;
  /** Runs when the invocation ends, the latest first. */
  defer(cleanUp: () => Promise<unknown>): void;
  /** Shows a row as soon as it is measured, and returns it. */
  note<T extends Row>(row: T): T;
}

export type Suite = (session: Session) => Promise<Tables>;
