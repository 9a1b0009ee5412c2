import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';
import { InputError, messageOf } from '../../errors/errors';
import { chatTemplates } from '../../protocol/options/table';

/** What stands before and after a message's text. */
type Frame = readonly [before: string, after: string];

interface Format {
  /** If it `isInline`, it opens the first question, as for a model that knows no system message. */
  system: Frame;
  isInline?: boolean;
  user: Frame;
  assistant: Frame;
}

const framedBy = (frame: (role: string) => Frame): Format => ({
  system: frame('system'),
  user: frame('user'),
  assistant: frame('assistant'),
});

/** The families whose files were first published without a template. The engine adds the first token by itself. */
const formats: Record<(typeof chatTemplates)[number], Format> = {
  chatml: framedBy((role) => [`<|im_start|>${role}\n`, '<|im_end|>\n']),
  llama2: {
    system: ['<<SYS>>\n', '\n<</SYS>>\n\n'],
    isInline: true,
    user: ['[INST] ', ' [/INST]'],
    assistant: [' ', ' </s><s>'],
  },
  llama3: framedBy((role) => [`<|start_header_id|>${role}<|end_header_id|>\n\n`, '<|eot_id|>']),
  mistral: { system: ['', '\n\n'], isInline: true, user: ['[INST] ', ' [/INST]'], assistant: [' ', '</s>'] },
  gemma: {
    system: ['', '\n\n'],
    isInline: true,
    user: ['<start_of_turn>user\n', '<end_of_turn>\n'],
    assistant: ['<start_of_turn>model\n', '<end_of_turn>\n'],
  },
  alpaca: { system: ['', '\n\n'], user: ['### Instruction:\n', '\n\n'], assistant: ['### Response:\n', '\n\n'] },
  vicuna: { system: ['', ' '], user: ['USER: ', ' '], assistant: ['ASSISTANT: ', '</s>'] },
};

/** A larger file is of another kind, such as a model. */
const maxTemplateBytes = 2 ** 20;

/** The Jinja source of a template that is given by its name or its file. */
export async function readChatTemplate(choice: string): Promise<string> {
  const name = chatTemplates.find((known) => known === choice);
  if (name) return toJinja(formats[name]);

  const path = choice;
  const bytes = await buffer(createReadStream(path, { end: maxTemplateBytes })).catch((error: unknown) => {
    throw new InputError({ code: 'templateUnreadable', path, cause: messageOf(error) });
  });
  if (bytes.length > maxTemplateBytes)
    throw new InputError({ code: 'templateTooLarge', path, limit: maxTemplateBytes });
  const source = decode(bytes);
  if (/^\s*{\s*"/.test(source)) throw new InputError({ code: 'templateIsJson', path });
  if (!source.includes('messages')) throw new InputError({ code: 'templateIgnoresMessages', path });
  return source;
}

function toJinja({ system, isInline, user, assistant }: Format): string {
  const text = (literal: string): string => `{{ ${JSON.stringify(literal)} }}`;
  const framed = ([before, after]: Frame, content: string): string => text(before) + content + text(after);
  const own = '{{ message.content }}';
  const inlineSystem = `{% if loop.index0 > 0 and loop.previtem.role == "system" %}${framed(system, '{{ loop.previtem.content }}')}{% endif %}`;
  return [
    '{% for message in messages %}',
    `{% if message.role == "system" %}${isInline ? '' : framed(system, own)}`,
    `{% elif message.role == "assistant" %}${framed(assistant, own)}`,
    `{% else %}${framed(user, isInline ? inlineSystem + own : own)}{% endif %}`,
    '{% endfor %}',
    // The model writes a leading space as a part of its first token.
    `{% if add_generation_prompt %}${text(assistant[0].replace(/ $/, ''))}{% endif %}`,
  ].join('');
}
