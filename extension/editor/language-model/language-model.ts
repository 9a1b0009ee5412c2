import * as z from 'zod';
import type { SessionSettings } from '../../chat/session';
import type { Engine } from '../../client/engine-client';
import type { EngineMonitor, Loaded } from '../../client/engine-monitor';
import { UsageError } from '../../errors/usage-error';
import type { Params, Progress, Tool } from '../../protocol/engine-api';
import { chatSettingsSchema } from '../../protocol/options/chat-settings';
import { inWords } from '../ui/wording';
import { type EditorMessage, toEngineMessages } from './messages';

export interface Request {
  messages: readonly EditorMessage[];
  tools: readonly { name: string; description: string; inputSchema?: object }[];
  mustCallTool: boolean;
  modelOptions: Record<string, unknown>;
}

export interface Call {
  id: string;
  name: string;
  input: object;
}

/** What a chat template adds to a message: its role, and the marks around it. */
const tokensPerMessage = 5;

/** The engine keeps as much of the context free for it. */
export const longestReply = (context: number): number => Math.ceil(context / 4);

const optionsSchema = chatSettingsSchema.omit({ systemPrompt: true }).extend({
  seed: z.int().nonnegative().optional(),
  stop: z.union([z.string().transform((text) => [text]), z.array(z.string())]).optional(),
});

/** The chat's model, as other extensions ask it. The user's sampling settings hold, but not their system prompt. */
export class LanguageModel {
  constructor(
    private readonly engine: Engine,
    private readonly monitor: EngineMonitor,
    private readonly settings: SessionSettings,
  ) {}

  /** Streams the text, and then gives the tools that the model calls. */
  async respond(request: Request, onText: (text: string) => void, signal: AbortSignal): Promise<Call[]> {
    const options = parseOptions({ ...this.settings.readChatSettings().settings, ...request.modelOptions });
    const { config, model } = await this.load(signal);
    const tools = request.tools.map(toEngineTool);
    // Where tools are only offered, a model that has no way to call them still answers.
    if (request.mustCallTool && !model.canCallTools) {
      throw new UsageError(`${model.name} cannot call tools. Select a model whose chat template has them.`);
    }
    const prompt: Params<'generate'>['prompt'] = {
      kind: 'chat',
      messages: toEngineMessages(request.messages),
      ...(model.canCallTools && tools.length > 0 && { tools, toolChoice: request.mustCallTool ? 'required' : 'auto' }),
    };
    if (prompt.messages.length === 0) throw new UsageError('The request has no message. Give the model some text.');

    let streamed = '';
    const onProgress = (progress: Progress): void => {
      if (progress.kind !== 'text') return;
      streamed += progress.text;
      onText(progress.text);
    };
    const { maxTokens = longestReply(model.context) } = options;
    const params = { ...options, maxTokens, config, role: 'chat', prompt, separateReasoning: true } as const;
    const { text, toolCalls } = await this.monitor.generating('chat', signal, () =>
      this.engine.call('generate', params, { signal, onProgress }),
    );
    if (text.length > streamed.length && text.startsWith(streamed)) onText(text.slice(streamed.length));
    return toolCalls.map(({ id, name, arguments: json }) => ({
      id,
      name,
      input: inputOf(name, json),
    }));
  }

  /** Exact for a text. For a message, what the template adds is an estimate, and images are not counted. */
  async countTokens(subject: string | EditorMessage, signal: AbortSignal): Promise<number> {
    const messages = typeof subject === 'string' ? [] : toEngineMessages([subject]);
    const texts = messages.flatMap(({ content, toolCalls = [] }) => [
      content,
      ...toolCalls.map((call) => JSON.stringify(call)),
    ]);
    if (typeof subject === 'string') texts.push(subject);
    const { config } = await this.load(signal);
    const counts = await this.engine.call('countTokens', { config, role: 'chat', texts }, { signal });
    return counts.reduce((sum, count) => sum + count, tokensPerMessage * messages.length);
  }

  private load(signal: AbortSignal): Promise<Loaded> {
    const choice = this.settings.readModelChoice();
    if (choice.kind === 'chosen') return this.monitor.load({ role: 'chat', config: choice.config }, { signal });
    throw new UsageError(
      choice.kind === 'invalid' ? inWords(choice.error) : 'No model is selected. Run "Shardscope: Select Model".',
    );
  }
}

/** Takes `max_tokens` as well as `maxTokens`, since most callers are written for hosted models. */
function parseOptions(given: Record<string, unknown>): z.infer<typeof optionsSchema> {
  const entries = Object.entries(given)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => [name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase()), value]);
  const { data, error } = optionsSchema.safeParse(Object.fromEntries(entries));
  if (error) throw new UsageError(`The request's modelOptions are not valid: ${z.prettifyError(error)}`);
  return data;
}

function toEngineTool({ name, description, inputSchema }: Request['tools'][number]): Tool {
  return { name, description, parameters: { type: 'object', properties: {}, ...inputSchema } };
}

function inputOf(tool: string, json: string): object {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(json || '{}'));
  } catch {
    throw new Error(`The model called ${tool} with arguments that are not a JSON object. Ask again.`);
  }
}
