export type Row = Readonly<Record<string, string | number | boolean | null>>;

/** A suite's result: tables by name. The names are unique across suites, and the docs refer to them. */
export type Tables = Readonly<Record<string, readonly Row[]>>;

/** What the command line chose. Each suite has its own defaults. */
export interface Choices {
  readonly toy: boolean;
  readonly only?: RegExp;
  /** How many runs a median is taken of. */
  readonly runs?: number;
  /** The size of a backlog. */
  readonly ticks?: number;
  /** The length of the soak. */
  readonly minutes?: number;
  /** The script of another build's command line, to compare with. */
  readonly against?: string;
  readonly audit: boolean;
  /** The directory for ticksieve's CPU profiles. */
  readonly profile?: string;
}

/** What the suites of one invocation share. */
export interface Session extends Choices {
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
