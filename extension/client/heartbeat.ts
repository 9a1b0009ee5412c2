/** Silence is counted in beats and not by the clock, which runs on while the machine sleeps. */
const beatsOfSilence = 6;

/** Notices a process that is there but does not answer, while something is expected of it. */
export class Heartbeat {
  private awaited = 0;
  private missed = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly silenceMs: number,
    private readonly ping: () => Promise<unknown>,
    private readonly onSilence: () => void,
  ) {}

  async during<Result>(work: Promise<Result>): Promise<Result> {
    if (this.awaited++ === 0) {
      this.missed = 0;
      this.timer = setInterval(() => this.beat(), this.silenceMs / beatsOfSilence);
    }
    try {
      return await work;
    } finally {
      if (--this.awaited === 0) clearInterval(this.timer);
    }
  }

  private beat(): void {
    if (this.missed++ === beatsOfSilence) {
      this.onSilence();
      return;
    }
    this.ping().then(
      () => (this.missed = 0),
      () => undefined,
    );
  }
}
