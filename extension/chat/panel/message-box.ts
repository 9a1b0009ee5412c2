import { DisposableStore } from '../../base/disposable';
import { Emitter } from '../../base/emitter';
import { findMentions } from '../../base/mentions';
import { assertAttachable } from '../limits';
import type { ChatSession, Question } from '../session';
import type { Draft } from '../store/draft-file';
import type { Attachment } from '../turn';
import { namesOf } from '../turn-notes';

/** What `@name` stands for. `declined`: it is excluded, and the user chose not to attach it. */
export type ReadMention = (name: string) => Promise<Attachment | 'unknown' | 'declined'>;

/** The extension's side of the message box: what is attached to the next question. The page has the text. */
export class MessageBox extends DisposableStore {
  readonly changed = new Emitter();
  /** `draft` may have changed. */
  readonly draftChanged = new Emitter();
  readonly handedBack = new Emitter<[text: string]>();
  readonly noticed = new Emitter<[text: string]>();
  attachments: Attachment[] = [];
  /** While the reply before it is stopped and its mentions are read, which may take a confirmation. */
  private sending: Question | undefined;

  constructor(
    private readonly session: ChatSession,
    private readonly readMention: ReadMention,
  ) {
    super();
    this.register(session.handedBack.listen((question) => this.takeBack(question)));
    for (const { changed } of [this, session]) this.register(changed.listen(() => this.draftChanged.emit()));
  }

  /** All that is neither in the page nor in the conversation. */
  get draft(): Draft {
    const sent = [this.session.unasked, this.sending].filter((question) => question !== undefined);
    return {
      question: sent.map(({ question }) => question).join('\n\n'),
      attachments: [...sent, this].map(({ attachments }) => attachments).reduce(joined),
    };
  }

  /** It is older than whatever is attached already. */
  restore({ question, attachments }: Draft): void {
    if (question !== '') this.handedBack.emit(question);
    this.attachments = joined(attachments, this.attachments);
    this.changed.emit();
  }

  /** All of them, or none if they are too many. */
  attach(attachments: Attachment[]): void {
    const all = joined(this.attachments, attachments);
    assertAttachable(all);
    this.attachments = all;
    this.changed.emit();
  }

  detach(index: number): void {
    this.attachments = this.attachments.toSpliced(index, 1);
    this.changed.emit();
  }

  send(question: string): Promise<void> {
    return this.ask({ question, attachments: this.attachments.splice(0) });
  }

  /** Asks another version of a turn's question, with those of its attachments whose indices are `kept`. */
  async resend(at: number, question: string, kept: number[]): Promise<void> {
    const attachments = this.session.turns[at]?.attachments.filter((_, index) => kept.includes(index)) ?? [];
    await this.ask({ question, attachments, at }, this.session.stop());
  }

  /** If a file that it mentions cannot be attached, nothing is sent and nothing is lost. */
  private async ask(question: Question, stopped?: Promise<void>): Promise<void> {
    let attachments: Attachment[] | undefined;
    this.sending = question;
    this.changed.emit();
    try {
      await stopped;
      attachments = await this.withMentioned(question);
    } finally {
      this.sending = undefined;
      if (attachments) this.session.ask({ ...question, attachments });
      else this.takeBack(question);
    }
  }

  /** A mentioned file is read as it is now. Undefined if the user declined one. */
  private async withMentioned({ question, attachments }: Question): Promise<Attachment[] | undefined> {
    let all = attachments;
    const unknown: { name: string }[] = [];
    for (const name of findMentions(question)) {
      const found = await this.readMention(name);
      if (found === 'declined') return undefined;
      if (found === 'unknown') unknown.push({ name: `@${name}` });
      else assertAttachable((all = joined(all, [found])));
    }
    // Without an extension it is more likely a person or a decorator.
    const missing = unknown.filter(({ name }) => /\.\w{1,5}$/.test(name));
    if (missing.length > 0)
      this.noticed.emit(`Sent as text, since the workspace has no such file: ${namesOf(missing)}.`);
    return all;
  }

  private takeBack({ question, attachments }: Question): void {
    this.handedBack.emit(question);
    this.attachments = joined(this.attachments, attachments);
    this.changed.emit();
  }
}

/** Each of `fresh` takes the place of an earlier copy of itself. */
function joined(earlier: Attachment[], fresh: Attachment[]): Attachment[] {
  return [...earlier.filter((old) => !fresh.some((other) => isSame(old, other))), ...fresh];
}

function isSame(one: Attachment, other: Attachment): boolean {
  // Every pasted image has the same name.
  if (one.kind === 'image' && other.kind === 'image') return one.data === other.data;
  // A name tells the lines of a selection, and one line can have several.
  if (one.kind === 'selection' && one.origin?.column !== other.origin?.column) return false;
  return one.kind === other.kind && (one.name === other.name || one.kind === 'problems');
}
