import type { NativeModel } from '../addon';

/** One copy of a model's weights. Its last holder frees it, or stops its load. */
export class Weights {
  private holders = 1;

  constructor(readonly native: NativeModel) {}

  /** False if it has been freed already. */
  hold(): boolean {
    if (this.holders === 0) return false;
    this.holders++;
    return true;
  }

  release(): void {
    if (--this.holders === 0) this.native.dispose();
  }
}
