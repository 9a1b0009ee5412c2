/** Turns token bytes into text that is safe to show: whole characters only, and nothing of a stop string. */
export class TextStream {
  hasStopped = false;
  private readonly decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  /** May turn out to be the start of a stop string. */
  private held = '';

  constructor(
    private readonly stops: string[],
    private readonly onText: (text: string) => void,
  ) {}

  write(bytes: Uint8Array): void {
    const text = this.held + this.decoder.decode(bytes, { stream: true });
    const stopStart = this.firstStopStart(text);
    this.hasStopped = stopStart !== undefined;
    const safeLength = stopStart ?? this.possibleStopStart(text);
    this.held = this.hasStopped ? '' : text.slice(safeLength);
    this.show(text.slice(0, safeLength));
  }

  /** Shows what was held back. A character that the last token left unfinished is dropped. */
  end(): void {
    this.show(this.held);
  }

  /** The first is the one that ends first, so that it does not matter where the tokens end. */
  private firstStopStart(text: string): number | undefined {
    return this.stops
      .map((stop) => ({ start: text.indexOf(stop), length: stop.length }))
      .filter(({ start }) => start >= 0)
      .sort((a, b) => a.start + a.length - (b.start + b.length) || a.start - b.start)[0]?.start;
  }

  private possibleStopStart(text: string): number {
    let start = 0;
    while (start < text.length && !this.stops.some((stop) => stop.startsWith(text.slice(start)))) start++;
    return start;
  }

  private show(text: string): void {
    if (text !== '') this.onText(text);
  }
}
