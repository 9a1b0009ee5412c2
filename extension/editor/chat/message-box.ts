import type { Attachment } from '../../chat/turn';
import { findMentions } from '../../protocol/mentions';
import { Owner } from '../owner';
import { Topic } from '../topic';
import type { ChatSession, Question } from './chat-session';

/** What `@name` stands for. `declined`: it is excluded, and the user chose not to attach it. */
export type ReadMention = (name: string) => Promise<Attachment | 'unknown' | 'declined'>;

/** The extension's side of the message box: what is attached to the next question. The page has the text. */
export class MessageBox extends Owner {
  readonly changed = new Topic();
  readonly handedBack = new Topic<[text: string]>();
  readonly noticed = new Topic<[text: string]>();
  attachments: Attachment[] = [];

  constructor(
    private readonly session: ChatSession,
    private readonly readMention: ReadMention,
  ) {
    super();
    this.register(session.handedBack.listen((question) => this.takeBack(question)));
  }

  /** Each takes the place of an earlier copy of itself. */
  attach(attachments: Attachment[]): void {
    const others = this.attachments.filter((old) => !attachments.some((fresh) => isSame(old, fresh)));
    this.attachments = [...others, ...attachments];
    this.changed.emit();
  }

  detach(index: number): void {
    this.attachments = this.attachments.toSpliced(index, 1);
    this.changed.emit();
  }

  send(question: string): Promise<void> {
    return this.ask({ question, attachments: this.attachments.splice(0) });
  }

  async resend(turn: number, question: string, kept: number[]): Promise<void> {
    await this.session.stop();
    const attachments = this.session.turns[turn]?.attachments.filter((_, index) => kept.includes(index)) ?? [];
    await this.ask({ question, attachments, replaces: turn });
  }

  /** If a file that it mentions cannot be attached, nothing is sent and nothing is lost. */
  private async ask(question: Question): Promise<void> {
    let attachments: Attachment[] | undefined;
    try {
      attachments = await this.withMentioned(question);
    } finally {
      if (attachments) this.session.ask({ ...question, attachments });
      else this.takeBack(question);
    }
  }

  /** A mentioned file is read as it is now. Undefined if the user declined one. */
  private async withMentioned({ question, attachments }: Question): Promise<Attachment[] | undefined> {
    let all = attachments;
    for (const name of findMentions(question)) {
      const found = await this.readMention(name);
      if (found === 'declined') return undefined;
      if (found !== 'unknown') all = [...all.filter((other) => !isSame(other, found)), found];
      // Without an extension it is more likely a person or a decorator.
      else if (/\.\w{1,5}$/.test(name))
        this.noticed.emit(`The workspace has no file @${name}, so it was sent as text.`);
    }
    return all;
  }

  private takeBack({ question, attachments }: Question): void {
    this.handedBack.emit(question);
    this.attach(attachments);
  }
}

function isSame(one: Attachment, other: Attachment): boolean {
  // Every pasted image has the same name.
  if (one.kind === 'image' && other.kind === 'image') return one.data === other.data;
  return one.kind === other.kind && (one.name === other.name || one.kind === 'problems');
}
