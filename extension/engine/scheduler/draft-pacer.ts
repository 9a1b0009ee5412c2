const shortestDraft = 3;

/** Even a good drafter misses now and then. */
const missesForgiven = 2;

/** In steps. A text that turns predictable again is noticed this late at the worst. */
const longestPause = 32;

/**
 * Decides how many tokens may be drafted at each step of a reply. A refused token costs time, so drafts grow while
 * they are accepted and shrink when they are not, and a drafter that keeps missing is asked ever more seldom.
 */
export class DraftPacer {
  draftedTokens = 0;
  acceptedTokens = 0;
  private length = 2 * shortestDraft + 1;
  private misses = 0;
  private pause = 0;

  constructor(private readonly longestDraft: number) {}

  get allowance(): number {
    return this.pause > 0 ? 0 : Math.min(this.length, this.longestDraft);
  }

  /** Call it after every step, with or without a draft. */
  record(drafted: number, accepted: number): void {
    this.pause = Math.max(0, this.pause - 1);
    if (drafted === 0) return;
    this.draftedTokens += drafted;
    this.acceptedTokens += accepted;
    // Of few distinct sizes, since a step of a new size has to be compiled.
    if (accepted === drafted) this.length = Math.max(this.length, 2 * drafted + 1);
    else if (2 * accepted < drafted) this.length = Math.max(shortestDraft, this.length >> 1);
    this.length = Math.min(this.length, Math.max(shortestDraft, this.longestDraft));
    this.misses = accepted === 0 ? this.misses + 1 : 0;
    if (this.misses > missesForgiven) this.pause = Math.min(longestPause, 2 ** (this.misses - missesForgiven));
  }
}
