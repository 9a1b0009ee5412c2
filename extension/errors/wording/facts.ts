export interface AtPath {
  path: string;
}

export interface WithCause {
  /** The system's own words, such as "EACCES: permission denied". */
  cause: string;
}

/** An amount, and the most that is allowed. */
export interface Excess {
  amount: number;
  limit: number;
}
