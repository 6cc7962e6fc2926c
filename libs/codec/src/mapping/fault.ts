/** Why a record is not a tick. */
export interface Fault {
  /** Names the field and the value. */
  readonly detail: string;
  /** What to change, where the cause may well be a setting and not the record. */
  readonly advice?: string;
  /** True when a few such records are no evidence against the settings. */
  readonly weak?: boolean;
  /**
   * True when one such record shows the settings to be wrong. It stops a file, and stops `run` if no sound tick has
   * come yet.
   */
  readonly stops?: boolean;
}

const QUOTED_CHARACTERS = 80;

export function quoted(value: string): string {
  return JSON.stringify(value.length > QUOTED_CHARACTERS ? `${value.slice(0, QUOTED_CHARACTERS)}…` : value);
}

/** Makes advice name an entry of `inputs`. A key that is set there always counts, whatever `input` has. */
export function forEntry(advice: string, entry: number | undefined): string {
  if (entry === undefined) return advice;
  return advice.replace(/(?<=^| )input(?=\.(fields|constants|values|time[A-Z]|date\b))/g, `inputs[${entry}]`);
}

export function faultOfEntry(fault: Fault, entry: number | undefined): Fault {
  return entry === undefined || fault.advice === undefined
    ? fault
    : { ...fault, advice: forEntry(fault.advice, entry) };
}

export function describeFault({ detail, advice }: Fault): string {
  return advice === undefined ? detail : `${detail}. ${advice}`;
}
