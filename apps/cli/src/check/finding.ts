export interface Finding {
  /** Only a problem would stop `run`. */
  readonly level: 'ok' | 'note' | 'problem';
  readonly text: string;
}
