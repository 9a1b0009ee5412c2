/** As often as a screen shows it. */
const intervalMs = 16;

/** Passes text on at once, but then no more than once per interval, so that a fast model sends no message per token. */
export class TextBatcher {
  private waiting = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly send: (text: string) => void) {}

  add(text: string): void {
    this.waiting += text;
    if (!this.timer) this.sendAndPause();
  }

  /** Sends what is left. */
  end(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.waiting !== '') this.send(this.waiting);
    this.waiting = '';
  }

  private sendAndPause(): void {
    const hasText = this.waiting !== '';
    this.end();
    if (hasText) this.timer = setTimeout(() => this.sendAndPause(), intervalMs);
  }
}
